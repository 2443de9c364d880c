#include "plan/graph/conflicts.h"

#include "base/each.h"
#include "base/text.h"
#include "plan/graph/access_log.h"
#include "plan/multimap.h"
#include "plan/select/words.h"

#include <string.h>

// A notebook that reaches more than this through views is a barrier, which limits the cost of views on views.
#define MOST_REACHED_THROUGH_VIEWS 200

// The kinds of thing in the access log, beside tables and paths.
#define TABLE_BY_NAME "table named"
#define FOLDER_BY_NAME "folder named"
#define URL_BY_NAME "url named"
#define MOUNT_BY_NAME "mount named"
#define ANY_TABLE "any table"
#define ANY_FOLDER "any folder"
#define CONTAINER_EXISTS "created"
#define CONTAINER_CHANGE "creating"
#define CONTAINER_WITH_LOCATION "with location"
#define CONTAINER_WITHOUT_LOCATION "without location"
#define FOLDER_MADE "made"
#define FOLDER_REMOVED "removed"
#define EVERYTHING "everything"

// A table or path that a notebook reads or writes, either by name or because it stands behind a table that it names.
typedef struct {
    const Access *access;
    AccessMode mode;
} DataUse;

// A schema or a catalog. A NULL name is unknown.
typedef struct {
    bool is_catalog;
    const char *catalog, *schema;
} Container;

static AccessMode mode_of(bool writes)
{
    return writes ? ACCESS_WRITE : ACCESS_READ;
}

static void use(AccessLog *log, const Candidate *candidate, const OverlapKeys *keys, AccessMode mode,
                EdgeReason strongest)
{
    access_log_wait(log, candidate, keys, mode, strongest);
    access_log_record(log, candidate, keys, mode);
}

// For a conflict between two kinds of thing, where two of the same kind don't conflict.
static void use_across(AccessLog *log, const Candidate *candidate, const char *kind, const char *other_kind,
                       const char *name, AccessMode mode)
{
    g_auto(OverlapKeys) keys = keys_across(kind, other_kind, name);
    use(log, candidate, &keys, mode, REASON_SHARED);
}

static void use_table(AccessLog *log, const Candidate *candidate, const Access *table, AccessMode mode)
{
    bool only_uses_schema = *table->name == '\0';
    if (only_uses_schema)
        return;
    g_auto(OverlapKeys) keys = keys_of_access(table);
    use(log, candidate, &keys, mode, REASON_DATA);
    use_across(log, candidate, TABLE_BY_NAME, FOLDER_BY_NAME, table->name, mode);
    use_across(log, candidate, ANY_TABLE, ANY_FOLDER, "", mode);
}

// Cuts partitions such as "day=1" and Delta's log off the end of a path, since they are parts of a table.
static void cut_to_table_folder(char *path)
{
    const char *last = strrchr(path, '/');
    while (last && (strchr(last, '=') || streq(last, "/_delta_log"))) {
        path_cut_last_part(path);
        last = strrchr(path, '/');
    }
}

// Some projects write a table and read its folder, so a path may be the table that its last part names. Likewise a URL
// may be what is mounted under the same last part.
static void use_path(AccessLog *log, const Candidate *candidate, const Access *access, AccessMode mode)
{
    g_auto(OverlapKeys) keys = keys_of_access(access);
    use(log, candidate, &keys, mode, REASON_DATA);

    g_autofree char *folder = path_tidy(access->name);
    cut_to_table_folder(folder);
    const char *slash = strrchr(folder, '/');
    if (slash) {
        const char *name = slash + 1;
        bool is_url = *access->name != '/';
        use_across(log, candidate, FOLDER_BY_NAME, TABLE_BY_NAME, name, mode);
        if (is_url)
            use_across(log, candidate, URL_BY_NAME, MOUNT_BY_NAME, name, mode);
        else
            use_across(log, candidate, MOUNT_BY_NAME, URL_BY_NAME, name, mode);
    }
    // A path whose end is unknown may be the folder of any table, unless it is in a volume, where no table lies.
    if (access->partial && !g_str_has_prefix(folder, "/volumes/"))
        use_across(log, candidate, ANY_FOLDER, ANY_TABLE, "", mode);
}

// A multimap from a key to the Accesses that define a view, or a table with a LOCATION.
static GHashTable *find_definitions(const GPtrArray *candidates)
{
    GHashTable *definitions = multimap_new();
    FOR_EACH (const Candidate, candidate, candidates) {
        if (!candidate->scan)
            continue;
        FOR_EACH (Access, access, candidate->scan->accesses) {
            if (!access->behind)
                continue;
            g_auto(OverlapKeys) keys = keys_of_access(access);
            FOR_EACH (const char, key, keys.filed_under)
                multimap_add(definitions, key, access);
        }
    }
    return definitions;
}

// A write to a table is a write to its LOCATION, but a view's tables are only ever read.
static void add_uses_behind(GArray *uses, const Access *definition, AccessMode mode, GHashTable *seen)
{
    FOR_EACH (Access, behind, definition->behind) {
        DataUse next = {behind, behind->is_path ? mode : ACCESS_READ};
        bool is_new = g_hash_table_add(seen, behind);
        if (is_new || next.mode == ACCESS_WRITE)
            g_array_append_val(uses, next);
    }
}

// Adds what stands behind the tables in `uses`, at any depth. False if that is too much.
static bool look_behind_tables(GArray *uses, GHashTable *definitions)
{
    guint most = uses->len + MOST_REACHED_THROUGH_VIEWS;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < uses->len; i++) {
        DataUse table = g_array_index(uses, DataUse, i);
        if (table.access->is_path)
            continue;
        g_auto(OverlapKeys) keys = keys_of_access(table.access);
        FOR_EACH (const char, key, keys.looks_up) {
            const GPtrArray *found = g_hash_table_lookup(definitions, key);
            if (!found)
                continue;
            FOR_EACH (const Access, definition, found) {
                add_uses_behind(uses, definition, table.mode, seen);
                if (uses->len > most)
                    return false;
            }
        }
    }
    return true;
}

// The DataUses of a scan; NULL if it reaches too much through views.
static GArray *find_data_uses(const Scan *scan, GHashTable *definitions)
{
    g_autoptr(GArray) uses = g_array_new(false, false, sizeof(DataUse));
    FOR_EACH (const Access, access, scan->accesses) {
        DataUse named = {access, mode_of(access->writes)};
        g_array_append_val(uses, named);
    }
    if (g_hash_table_size(definitions) > 0 && !look_behind_tables(uses, definitions))
        return NULL;
    return g_steal_pointer(&uses);
}

// Enters those of the uses that have this mode.
static void use_data(AccessLog *log, const Candidate *candidate, const GArray *uses, AccessMode mode)
{
    for (guint i = 0; i < uses->len; i++) {
        const DataUse *next = &g_array_index(uses, DataUse, i);
        if (next->mode != mode)
            continue;
        if (next->access->is_path)
            use_path(log, candidate, next->access, mode);
        else
            use_table(log, candidate, next->access, mode);
    }
}

static OverlapKeys keys_of_container(const char *kind, Container container)
{
    if (container.is_catalog)
        return keys_of_name(kind, container.catalog, "", "catalog");
    return keys_of_name(kind, container.catalog, container.schema, "schema");
}

static bool certainly_creates(const SchemaChange *change, Container container)
{
    if (change->verb == SCHEMA_DROP || change->is_catalog != container.is_catalog)
        return false;
    if (!streq(change->catalog, container.catalog))
        return false;
    if (container.is_catalog)
        return container.catalog != NULL;
    return container.schema && streq(change->schema, container.schema);
}

// Whoever uses a schema or catalog waits for those that create it, unless it has created it itself by that line.
// If it has created one of that name in the default catalog, it need not wait for others who only do the same.
static void wait_for_container(AccessLog *log, const Candidate *candidate, Container container, int line)
{
    FOR_EACH (const SchemaChange, change, candidate->scan->schemas)
        if (change->line <= line && certainly_creates(change, container))
            return;
    g_auto(OverlapKeys) keys = keys_of_container(CONTAINER_EXISTS, container);
    FOR_EACH (const SchemaChange, change, candidate->scan->schemas)
        if (change->line <= line && container.catalog &&
            certainly_creates(change, (Container){false, NULL, container.schema}))
            keys_ignore_unknown_catalog(&keys);
    access_log_wait(log, candidate, &keys, ACCESS_READ, REASON_DATA);
}

static bool creates_a_catalog(const Scan *scan, int by_line)
{
    FOR_EACH (const SchemaChange, change, scan->schemas)
        if (change->is_catalog && change->verb != SCHEMA_DROP && change->line <= by_line)
            return true;
    return false;
}

static void change_container(AccessLog *log, const Candidate *candidate, const SchemaChange *change)
{
    Container container = {change->is_catalog, change->catalog, change->schema};
    // After making sure of a catalog, one that names none is falling back on the default.
    bool is_fallback = !change->catalog && creates_a_catalog(candidate->scan, change->line);
    if (!change->is_catalog && !is_fallback)
        wait_for_container(log, candidate, (Container){true, change->catalog}, change->line);

    // Many may create it at once with IF NOT EXISTS. For any other change it matters who comes first.
    g_auto(OverlapKeys) changing = keys_of_container(CONTAINER_CHANGE, container);
    use(log, candidate, &changing, mode_of(change->verb != SCHEMA_CREATE_IF_MISSING), REASON_SHARED);

    // It also matters if only one of two gives a LOCATION. If both do, they most likely include the same helper.
    const char *name = change->is_catalog ? change->catalog : change->schema;
    if (!name)
        name = "";
    if (change->placed)
        use_across(log, candidate, CONTAINER_WITH_LOCATION, CONTAINER_WITHOUT_LOCATION, name, ACCESS_WRITE);
    else
        use_across(log, candidate, CONTAINER_WITHOUT_LOCATION, CONTAINER_WITH_LOCATION, name, ACCESS_WRITE);

    g_auto(OverlapKeys) exists = keys_of_container(CONTAINER_EXISTS, container);
    access_log_record(log, candidate, &exists, ACCESS_WRITE);
}

static void use_containers(AccessLog *log, const Candidate *candidate)
{
    FOR_EACH (const Access, access, candidate->scan->accesses) {
        bool outside_volumes = access->is_path && !access->catalog && !access->schema;
        if (outside_volumes)
            continue;
        wait_for_container(log, candidate, (Container){true, access->catalog}, access->line);
        wait_for_container(log, candidate, (Container){false, access->catalog, access->schema}, access->line);
    }
    FOR_EACH (const SchemaChange, change, candidate->scan->schemas)
        change_container(log, candidate, change);
}

// Folders are like schemas: many may make one at once, though only after whoever removed it. Making a folder also makes
// those above it, so `made` gets the keys of them all.
static void make_folder(AccessLog *log, const Candidate *candidate, const char *folder, GHashTable *made)
{
    g_autofree char *path = path_tidy(folder);
    g_auto(OverlapKeys) removed = keys_of_path(FOLDER_REMOVED, path);
    access_log_wait(log, candidate, &removed, ACCESS_READ, REASON_SHARED);
    g_auto(OverlapKeys) keys = keys_of_path(FOLDER_MADE, path);
    access_log_record(log, candidate, &keys, ACCESS_WRITE);
    do {
        g_hash_table_add(made, key_of_exact_path(FOLDER_MADE, path));
    } while (path_cut_last_part(path));
}

// Whoever uses a path waits for those that make its folders, except for the folders that it has `made` itself.
static void use_folders_of_path(AccessLog *log, const Candidate *candidate, const Access *access, GHashTable *made)
{
    g_autofree char *path = path_tidy(access->name);
    g_auto(OverlapKeys) keys = keys_of_path(FOLDER_MADE, path);
    for (guint i = keys.looks_up->len; i-- > 0;)
        if (g_hash_table_contains(made, keys.looks_up->pdata[i]))
            g_ptr_array_remove_index_fast(keys.looks_up, i);
    access_log_wait(log, candidate, &keys, ACCESS_READ, REASON_DATA);
    if (access->removes) {
        g_auto(OverlapKeys) removed = keys_of_path(FOLDER_REMOVED, path);
        access_log_record(log, candidate, &removed, ACCESS_WRITE);
    }
}

static void use_folders(AccessLog *log, const Candidate *candidate)
{
    g_autoptr(GHashTable) made = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const char, folder, candidate->scan->folders)
        make_folder(log, candidate, folder, made);
    FOR_EACH (const Access, access, candidate->scan->accesses)
        if (access->is_path)
            use_folders_of_path(log, candidate, access, made);
}

static bool any_changes_a_container(const GPtrArray *candidates)
{
    FOR_EACH (const Candidate, candidate, candidates)
        if (candidate->scan && candidate->scan->schemas->len > 0)
            return true;
    return false;
}

static void use_all_in_scan(AccessLog *log, Candidate *candidate, GHashTable *definitions, bool containers_change)
{
    g_autoptr(GArray) uses = find_data_uses(candidate->scan, definitions);
    if (!uses) {
        if (!candidate->barrier)
            candidate->barrier =
                g_strdup_printf("reaches more than %d tables through views", MOST_REACHED_THROUGH_VIEWS);
        return;
    }
    // Writes go first. A notebook that reads and writes one table then follows an earlier writer for REASON_SHARED
    // only, which can give way when a producer has to be moved.
    use_data(log, candidate, uses, ACCESS_WRITE);
    use_data(log, candidate, uses, ACCESS_READ);
    if (containers_change) // else there is nobody to wait for
        use_containers(log, candidate);
    use_folders(log, candidate);
}

void conflicts_add_edges(Graph *graph, const GPtrArray *candidates)
{
    g_autoptr(AccessLog) log = access_log_new(graph);
    g_autoptr(GHashTable) definitions = find_definitions(candidates);
    bool containers_change = any_changes_a_container(candidates);
    // A barrier conflicts with all others. That is entered as one thing, which barriers write and the others read.
    g_auto(OverlapKeys) everything = keys_across(EVERYTHING, EVERYTHING, "");
    FOR_EACH (Candidate, candidate, candidates) {
        if (candidate->scan)
            use_all_in_scan(log, candidate, definitions, containers_change);
        use(log, candidate, &everything, mode_of(candidate->barrier != NULL), REASON_BARRIER);
    }
}
