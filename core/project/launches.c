#include "project/launches.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

struct Launches {
    Loader *loader;
    GHashTable *scans; // by the name of each launched notebook: its Scan, or NULL if it could not be read
};

Launches *launches_new(Loader *loader)
{
    Launches *launches = g_new(Launches, 1);
    *launches = (Launches){loader, g_hash_table_new(g_str_hash, g_str_equal)};
    return launches;
}

void launches_free(Launches *launches)
{
    g_hash_table_unref(launches->scans);
    g_free(launches);
}

// Appends the names that a scan launches and that are not in `seen`, which is given them too.
static void add_launched(GPtrArray *names, const Scan *scan, GHashTable *seen)
{
    FOR_EACH (const Launch, launch, scan->launches)
        if (launch->name && g_hash_table_add(seen, launch->name))
            g_ptr_array_add(names, launch->name);
}

// After these, no other notebook could be read either.
static bool stops_all_reading(const GError *error)
{
    return error_is(error, ERROR_INTERRUPTED) || error_is(error, ERROR_UNREACHABLE);
}

// One notebook that can't be read fails its whole batch, so the others are then tried one by one.
static bool read_what_can_be_read(Loader *loader, const GPtrArray *names, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (loader_read(loader, names, &cause))
        return true;
    for (guint i = 0; names->len > 1 && i < names->len && !stops_all_reading(cause); i++) {
        g_autoptr(GPtrArray) alone = g_ptr_array_new();
        g_ptr_array_add(alone, names->pdata[i]);
        g_clear_error(&cause);
        loader_read(loader, alone, &cause);
    }
    if (error_is(cause, ERROR_INTERRUPTED))
        return fail_with(error, &cause);
    return true;
}

bool launches_read(Launches *launches, const GPtrArray *scans, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) next_level = g_ptr_array_new();
    g_autoptr(GPtrArray) all_scans = g_ptr_array_copy((GPtrArray *)scans, NULL, NULL);
    FOR_EACH (const Scan, scan, scans)
        add_launched(next_level, scan, seen);
    while (next_level->len > 0) {
        g_autoptr(GPtrArray) level = next_level;
        next_level = g_ptr_array_new();
        if (!read_what_can_be_read(launches->loader, level, error))
            return false;
        FOR_EACH (char, name, level) {
            const Scan *scan = loader_scan_launched(launches->loader, name);
            g_hash_table_insert(launches->scans, name, (Scan *)scan);
            if (!scan)
                continue;
            add_launched(next_level, scan, seen);
            g_ptr_array_add(all_scans, (Scan *)scan);
        }
    }
    return plain_files_read_used(loader_files(launches->loader), all_scans, error);
}

GPtrArray *launches_names(const Launches *launches, const Scan *scan)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    add_launched(names, scan, seen);
    for (guint i = 0; i < names->len; i++) {
        const Scan *child = g_hash_table_lookup(launches->scans, names->pdata[i]);
        if (child)
            add_launched(names, child, seen);
    }
    return names;
}

static void add_files(const Launches *launches, const Scan *scan, FileSummary *summary)
{
    if (!scan || scan->any_file || scan->has_unseen_code || scan->unknown_launches)
        summary->is_incomplete = true;
    else
        plain_files_summarise(loader_files(launches->loader), scan->files, summary);
}

LaunchSummary launches_summarise(const Launches *launches, const Scan *scan)
{
    LaunchSummary summary = {.may_launch_others = scan->unknown_launches};
    add_files(launches, scan, &summary.files);
    g_autoptr(GPtrArray) names = launches_names(launches, scan);
    g_autoptr(GString) lines = g_string_new(NULL);
    FOR_EACH (const char, name, names) {
        const Scan *child = g_hash_table_lookup(launches->scans, name);
        add_files(launches, child, &summary.files);
        if (child && child->unknown_launches)
            summary.may_launch_others = true;
        if (!child || child->has_unseen_code)
            summary.has_unseen_code = true;
        g_autofree char *digest = loader_digest(launches->loader, name);
        g_string_append_printf(lines, "%s %s\n", digest ? digest : "missing", name);
    }
    summary.digest = names->len > 0 ? text_digest(lines->str) : g_strdup("");
    return summary;
}
