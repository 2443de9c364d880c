#include "plan/graph/conflicts.h"

#include "base/each.h"
#include "base/text.h"
#include "plan/graph/access_log.h"
#include "plan/multimap.h"

#include <string.h>

// A notebook that reaches more than this through views is a barrier, so that views on views cost no more.
#define MOST_BEHIND 200

typedef struct {
    const Access *access;
    bool writes;
} Touch;

static Keys keys_of_table(const Access *table)
{
    return keys_of_name("table", table->catalog, table->schema, table->name);
}

static void touch(Ledger *ledger, Vertex *vertex, const Keys *keys, bool writes, Bond most)
{
    ledger_follow(ledger, vertex, keys, writes, most);
    ledger_file(ledger, vertex, keys, writes);
}

// For a conflict between two kinds of thing, where two of one kind don't conflict.
static void touch_across(Ledger *ledger, Vertex *vertex, const char *own, const char *rival, const char *name,
                         bool writes)
{
    g_auto(Keys) keys = keys_across(own, rival, name);
    touch(ledger, vertex, &keys, writes, BOND_SHARED);
}

static void touch_table(Ledger *ledger, Vertex *vertex, const Access *table, bool writes)
{
    if (!*table->name) // a mere USE of its schema
        return;
    g_auto(Keys) keys = keys_of_table(table);
    touch(ledger, vertex, &keys, writes, BOND_DATA);
    touch_across(ledger, vertex, "table named", "folder named", table->name, writes);
    touch_across(ledger, vertex, "any table", "any folder", "", writes);
}

// Some projects write a table and read its folder, so a path may be the table that its last part names. Likewise a URL
// may be what is mounted under the same last part.
static void touch_path(Ledger *ledger, Vertex *vertex, const Access *access, bool writes)
{
    g_autofree char *path = path_tidy(access->name);
    g_auto(Keys) keys = keys_of_path("data", path);
    touch(ledger, vertex, &keys, writes, BOND_DATA);
    char *last = strrchr(path, '/');
    for (; last && (strchr(last, '=') || streq(last, "/_delta_log")); last = strrchr(path, '/'))
        *last = '\0'; // a partition is a part of its table
    if (last) {
        bool url = *access->name != '/';
        touch_across(ledger, vertex, "folder named", "table named", last + 1, writes);
        touch_across(ledger, vertex, url ? "url named" : "mount named", url ? "mount named" : "url named", last + 1,
                     writes);
    }
    if (access->partial && !g_str_has_prefix(path, "/volumes/")) // no table lies in a volume
        touch_across(ledger, vertex, "any folder", "any table", "", writes);
}

// By key: the Accesses that define a table with something behind it.
static GHashTable *index_definitions(const GPtrArray *vertices)
{
    GHashTable *definitions = index_new();
    FOR_EACH (const Vertex, vertex, vertices) {
        if (!vertex->scan)
            continue;
        FOR_EACH (Access, access, vertex->scan->accesses) {
            if (!access->behind)
                continue;
            g_auto(Keys) keys = keys_of_table(access);
            FOR_EACH (const char, key, keys.own)
                index_add(definitions, key, access);
        }
    }
    return definitions;
}

// Appends what stands behind a table. A write passes to its LOCATION, but a view's tables are only ever read.
static void add_behind(GArray *touches, Touch table, GHashTable *definitions, GHashTable *seen, guint most)
{
    g_auto(Keys) keys = keys_of_table(table.access);
    FOR_EACH (const char, key, keys.rivals) {
        const GPtrArray *defining = g_hash_table_lookup(definitions, key);
        for (guint i = 0; defining && i < defining->len && touches->len <= most; i++)
            FOR_EACH (Access, behind, ((Access *)defining->pdata[i])->behind) {
                Touch next = {behind, table.writes && behind->is_path};
                if (g_hash_table_add(seen, behind) || next.writes)
                    g_array_append_val(touches, next);
            }
    }
}

// The vertex's accesses and what stands behind them; NULL if that is too much.
static GArray *find_touches(const Vertex *vertex, GHashTable *definitions)
{
    g_autoptr(GArray) touches = g_array_new(false, false, sizeof(Touch));
    FOR_EACH (const Access, access, vertex->scan->accesses)
        g_array_append_vals(touches, &(Touch){access, access->writes}, 1);
    guint most = touches->len + MOST_BEHIND;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; g_hash_table_size(definitions) > 0 && i < touches->len && touches->len <= most; i++)
        if (!g_array_index(touches, Touch, i).access->is_path)
            add_behind(touches, g_array_index(touches, Touch, i), definitions, seen, most);
    return touches->len <= most ? g_steal_pointer(&touches) : NULL;
}

// A catalog is filed as a schema with the name "".
static Keys keys_of_container(const char *kind, bool is_catalog, const char *catalog, const char *schema)
{
    return keys_of_name(kind, catalog, is_catalog ? "" : schema, is_catalog ? "catalog" : "schema");
}

static bool creates_by(const Scan *scan, int line, bool is_catalog, const char *catalog, const char *schema)
{
    FOR_EACH (const SchemaChange, change, scan->schemas)
        if (change->verb != SCHEMA_DROP && change->is_catalog == is_catalog && change->line <= line &&
            streq(change->catalog, catalog) && (is_catalog ? catalog != NULL : schema && streq(change->schema, schema)))
            return true;
    return false;
}

// Whoever uses a schema or catalog follows those that create it, unless it does so itself.
static void use_container(Ledger *ledger, Vertex *vertex, int line, bool is_catalog, const char *catalog,
                          const char *schema)
{
    if (creates_by(vertex->scan, line, is_catalog, catalog, schema))
        return;
    g_auto(Keys) keys = keys_of_container("created", is_catalog, catalog, schema);
    ledger_follow(ledger, vertex, &keys, false, BOND_DATA);
}

static void touch_containers(Ledger *ledger, Vertex *vertex)
{
    FOR_EACH (const Access, access, vertex->scan->accesses) {
        if (access->is_path && !access->catalog && !access->schema)
            continue;
        use_container(ledger, vertex, access->line, true, access->catalog, NULL);
        use_container(ledger, vertex, access->line, false, access->catalog, access->schema);
    }
    FOR_EACH (const SchemaChange, change, vertex->scan->schemas) {
        if (!change->is_catalog)
            use_container(ledger, vertex, change->line, true, change->catalog, NULL);
        // Without IF NOT EXISTS it matters who comes first.
        g_auto(Keys) rivalry = keys_of_container("creating", change->is_catalog, change->catalog, change->schema);
        touch(ledger, vertex, &rivalry, change->verb != SCHEMA_CREATE_IF_MISSING, BOND_SHARED);
        // So it does if only one of them gives a LOCATION. Two that do are most likely one helper.
        const char *name = change->is_catalog ? change->catalog : change->schema;
        touch_across(ledger, vertex, change->placed ? "placed" : "unplaced", change->placed ? "unplaced" : "placed",
                     name ? name : "", true);
        g_auto(Keys) created = keys_of_container("created", change->is_catalog, change->catalog, change->schema);
        ledger_file(ledger, vertex, &created, true);
    }
}

// Making a folder also makes those above it, so whoever makes its own need not wait for the makers of those.
static void use_folders(Ledger *ledger, Vertex *vertex, const Access *access, GHashTable *made)
{
    g_autofree char *path = path_tidy(access->name);
    g_auto(Keys) keys = keys_of_path("made", path);
    for (guint i = keys.rivals->len; i-- > 0;)
        if (g_hash_table_contains(made, keys.rivals->pdata[i]))
            g_ptr_array_remove_index_fast(keys.rivals, i);
    ledger_follow(ledger, vertex, &keys, false, BOND_DATA);
    if (access->removes) {
        g_auto(Keys) removed = keys_of_path("removed", path);
        ledger_file(ledger, vertex, &removed, true);
    }
}

// Folders are like schemas: many may make one at once, though only after whoever removed it.
static void touch_folders(Ledger *ledger, Vertex *vertex)
{
    g_autoptr(GHashTable) made = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const char, folder, vertex->scan->folders) {
        g_autofree char *path = path_tidy(folder);
        g_auto(Keys) removed = keys_of_path("removed", path);
        ledger_follow(ledger, vertex, &removed, false, BOND_SHARED);
        g_auto(Keys) keys = keys_of_path("made", path);
        ledger_file(ledger, vertex, &keys, true);
        FOR_EACH (const char, key, keys.rivals)
            if (g_str_has_prefix(key, "made at "))
                g_hash_table_add(made, g_strdup(key));
    }
    FOR_EACH (const Access, access, vertex->scan->accesses)
        if (access->is_path)
            use_folders(ledger, vertex, access, made);
}

// Writes go first, so that reading what it also writes counts as sharing, and not as being fed.
static void touch_data(Ledger *ledger, Vertex *vertex, const GArray *touches)
{
    for (int writes = 1; writes >= 0; writes--)
        for (guint i = 0; i < touches->len; i++) {
            const Touch *next = &g_array_index(touches, Touch, i);
            if (next->writes == writes)
                (next->access->is_path ? touch_path : touch_table)(ledger, vertex, next->access, next->writes);
        }
}

GArray *conflicts_find(const GPtrArray *vertices)
{
    GArray *edges = g_array_new(false, false, sizeof(Edge));
    g_autoptr(Ledger) ledger = ledger_new(edges);
    g_autoptr(GHashTable) definitions = index_definitions(vertices);
    // Every notebook reads this, and a barrier writes it.
    g_auto(Keys) everything = keys_across("everything", "everything", "");
    FOR_EACH (Vertex, vertex, vertices) {
        g_autoptr(GArray) touches = vertex->scan ? find_touches(vertex, definitions) : NULL;
        if (touches) {
            touch_data(ledger, vertex, touches);
            touch_containers(ledger, vertex);
            touch_folders(ledger, vertex);
        } else if (!vertex->barrier) {
            vertex->barrier = g_strdup_printf("reaches more than %d tables through views", MOST_BEHIND);
        }
        touch(ledger, vertex, &everything, vertex->barrier != NULL, BOND_BARRIER);
    }
    return edges;
}
