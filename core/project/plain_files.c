#include "project/plain_files.h"

#include "base/each.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "scan/scan.h"

#include <string.h>

typedef struct {
    char *text; // NULL if it is not UTF-8 or could not be read
    FileSummary summary;
} PlainFile;

struct PlainFiles {
    Sources *sources;
    GHashTable *by_name; // PlainFile: all that were asked for
    GHashTable *groups;  // FileSummary, by the address of a scan's group
    GError *interruption;
    bool is_unreachable; // so that nothing more is tried
};

static void plain_file_free(PlainFile *file)
{
    g_free(file->text);
    g_free(file);
}

PlainFiles *plain_files_new(Sources *sources)
{
    PlainFiles *files = g_new(PlainFiles, 1);
    *files =
        (PlainFiles){sources, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)plain_file_free),
                     g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return files;
}

void plain_files_free(PlainFiles *files)
{
    g_hash_table_unref(files->by_name);
    g_hash_table_unref(files->groups);
    g_clear_error(&files->interruption);
    g_free(files);
}

static char *clean_text(const char *data, gsize size)
{
    if (memchr(data, '\0', size))
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(data, (gssize)size);
    GString *text = g_string_sized_new(size);
    for (const char *at = valid + (g_str_has_prefix(valid, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0); *at; at++)
        if (*at != '\r' || at[1] != '\n')
            g_string_append_c(text, *at == '\r' ? '\n' : *at);
    return g_string_free(text, false);
}

static PlainFile *plain_file_new(const Sources *sources, const char *name, GBytes *content)
{
    PlainFile *file = g_new0(PlainFile, 1);
    file->summary.is_incomplete = !content;
    if (!content)
        return file;
    gsize size = g_bytes_get_size(content), length = sizeof file->summary.sum;
    const char *data = size ? g_bytes_get_data(content, NULL) : "";
    g_autofree char *bare = notebook_name(name);
    bool is_code = !streq(bare, name);
    file->text = is_code ? clean_text(data, size) : NULL;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)name, (gssize)strlen(name) + 1);
    g_checksum_update(checksum, (const guchar *)data, (gssize)size);
    g_checksum_get_digest(checksum, (guint8 *)file->summary.sum, &length);
    g_autofree char *name_in_plan = sources_name_in_plan(sources, name);
    file->summary.saved_at = sources->saved_at ? sources->saved_at(sources, name_in_plan) : 0;
    return file;
}

bool plain_files_read(PlainFiles *files, const GPtrArray *names, GError **error)
{
    g_autoptr(GPtrArray) unread = g_ptr_array_new();
    FOR_EACH (char, name, names) {
        if (g_hash_table_contains(files->by_name, name))
            continue;
        g_hash_table_insert(files->by_name, g_strdup(name), plain_file_new(files->sources, name, NULL));
        g_ptr_array_add(unread, name);
    }
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    g_autoptr(GError) cause = NULL;
    if (unread->len > 0 && !files->interruption && !files->is_unreachable)
        files->sources->read_files(files->sources, unread, found, &cause);
    files->is_unreachable |= error_is(cause, ERROR_UNREACHABLE);
    if (error_is(cause, ERROR_INTERRUPTED))
        files->interruption = g_steal_pointer(&cause);
    FOR_EACH (const char, name, unread)
        g_hash_table_insert(files->by_name, g_strdup(name),
                            plain_file_new(files->sources, name, g_hash_table_lookup(found, name)));
    if (files->interruption)
        g_propagate_error(error, g_error_copy(files->interruption));
    return !files->interruption;
}

const char *plain_files_text(PlainFiles *files, const char *name)
{
    const PlainFile *file = g_hash_table_lookup(files->by_name, name);
    return file ? file->text : NULL;
}

const char *plain_files_module(PlainFiles *files, const char *name)
{
    if (g_hash_table_contains(files->by_name, name))
        return plain_files_text(files, name);
    const char *slash = strrchr(name, '/');
    g_autofree char *folder = g_strndup(name, slash ? (gsize)(slash + 1 - name) : 0);
    bool with_subfolders = g_str_has_suffix(name, "/__init__.py");
    g_autoptr(GPtrArray) batch = g_ptr_array_new();
    FOR_EACH (char, other, files->sources->plain_files)
        if (g_str_has_prefix(other, folder) && g_str_has_suffix(other, ".py") &&
            (with_subfolders || !strchr(other + strlen(folder), '/')))
            g_ptr_array_add(batch, other);
    plain_files_read(files, batch, NULL);
    return plain_files_text(files, name);
}

static void summary_add(FileSummary *summary, const FileSummary *more)
{
    for (size_t i = 0; i < G_N_ELEMENTS(summary->sum); i++)
        summary->sum[i] += more->sum[i];
    summary->saved_at = MAX(summary->saved_at, more->saved_at);
    summary->is_incomplete |= more->is_incomplete;
}

bool plain_files_read_used(PlainFiles *files, const GPtrArray *scans, GError **error)
{
    g_autoptr(GPtrArray) new_groups = g_ptr_array_new(), names = g_ptr_array_new();
    FOR_EACH (const Scan, scan, scans) {
        FOR_EACH (GPtrArray, group, scan->files) {
            if (scan->any_file || g_hash_table_contains(files->groups, group))
                continue;
            g_hash_table_insert(files->groups, group, g_new0(FileSummary, 1));
            g_ptr_array_add(new_groups, group);
            g_ptr_array_extend(names, group, NULL, NULL);
        }
    }
    if (!plain_files_read(files, names, error))
        return false;
    FOR_EACH (const GPtrArray, group, new_groups) {
        FileSummary *summary = g_hash_table_lookup(files->groups, group);
        FOR_EACH (const char, name, group)
            summary_add(summary, &((const PlainFile *)g_hash_table_lookup(files->by_name, name))->summary);
    }
    return true;
}

void plain_files_summarise(const PlainFiles *files, const GPtrArray *groups, FileSummary *summary)
{
    FOR_EACH (const GPtrArray, group, groups) {
        const FileSummary *known = g_hash_table_lookup(files->groups, group);
        summary_add(summary, known ? known : &(FileSummary){.is_incomplete = true});
    }
}

char *file_summary_digest(const FileSummary *summary)
{
    if (summary->is_incomplete)
        return NULL;
    if (memcmp(summary->sum, (FileSummary){0}.sum, sizeof summary->sum) == 0)
        return g_strdup("");
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)summary->sum, sizeof summary->sum);
}
