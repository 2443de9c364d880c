#include "plan/graph/access_log.h"

#include "base/each.h"

#include <string.h>

// A thousand writers in a folder and a thousand readers of it would make a million edges. So once a crowd of more than
// CROWD has cost this many, the vertex that has just followed them all stands in for them.
#define CROWD 16
#define MOST_CROWD_EDGES 2048

typedef struct {
    GSList *vertices;
    guint edges;
} Crowd;

typedef struct {
    Crowd writers, readers;
    const Vertex *followed_by; // the last vertex that followed both crowds
} Page;

struct Ledger {
    GHashTable *pages; // by key
    GArray *edges;
};

static Keys keys_new(void)
{
    return (Keys){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
}

void keys_clear(Keys *keys)
{
    g_ptr_array_unref(keys->own);
    g_ptr_array_unref(keys->rivals);
}

static void add_combinations(GPtrArray *keys, const char *kind, const char *const catalogs[2],
                             const char *const schemas[2], const char *name)
{
    for (int c = 0; c < 2 && catalogs[c]; c++)
        for (int s = 0; s < 2 && schemas[s]; s++)
            g_ptr_array_add(keys, g_strconcat(kind, " ", catalogs[c], ".", schemas[s], ".", name, NULL));
}

// Under "?" are the accesses whose qualifier is unknown, and under "*" all of them.
Keys keys_of_name(const char *kind, const char *catalog, const char *schema, const char *name)
{
    Keys keys = keys_new();
    const char *own_catalogs[] = {catalog ? catalog : "?", "*"}, *own_schemas[] = {schema ? schema : "?", "*"};
    const char *rival_catalogs[] = {catalog ? catalog : "*", catalog ? "?" : NULL};
    const char *rival_schemas[] = {schema ? schema : "*", schema ? "?" : NULL};
    add_combinations(keys.own, kind, own_catalogs, own_schemas, name);
    add_combinations(keys.rivals, kind, rival_catalogs, rival_schemas, name);
    return keys;
}

Keys keys_of_path(const char *kind, const char *path)
{
    Keys keys = keys_new();
    g_ptr_array_add(keys.own, g_strconcat(kind, " at ", path, NULL));
    g_ptr_array_add(keys.rivals, g_strconcat(kind, " within ", path, NULL));
    g_autofree char *folder = g_strdup(path);
    for (char *end = folder + strlen(folder); end; end = strrchr(folder, '/')) {
        *end = '\0';
        g_ptr_array_add(keys.own, g_strconcat(kind, " within ", folder, NULL));
        g_ptr_array_add(keys.rivals, g_strconcat(kind, " at ", folder, NULL));
    }
    return keys;
}

Keys keys_across(const char *kind, const char *rival, const char *name)
{
    Keys keys = keys_new();
    g_ptr_array_add(keys.own, g_strconcat(kind, " ", name, NULL));
    g_ptr_array_add(keys.rivals, g_strconcat(rival, " ", name, NULL));
    return keys;
}

char *path_tidy(const char *path)
{
    const char *scheme_end = strstr(path, "://");
    GString *tidy = g_string_ascii_down(g_string_new(scheme_end ? scheme_end + strlen(":/") : path));
    g_string_replace(tidy, ".blob.core.windows.net", ".dfs.core.windows.net", 1);
    return g_string_free(tidy, false);
}

static void crowd_clear(Crowd *crowd)
{
    g_slist_free(crowd->vertices);
    *crowd = (Crowd){0};
}

static void crowd_add(Crowd *crowd, Vertex *vertex)
{
    if (!crowd->vertices || crowd->vertices->data != vertex)
        crowd->vertices = g_slist_prepend(crowd->vertices, vertex);
}

static void page_free(Page *page)
{
    crowd_clear(&page->writers);
    crowd_clear(&page->readers);
    g_free(page);
}

Ledger *ledger_new(GArray *edges)
{
    Ledger *ledger = g_new(Ledger, 1);
    *ledger = (Ledger){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)page_free), edges};
    return ledger;
}

void ledger_free(Ledger *ledger)
{
    g_hash_table_unref(ledger->pages);
    g_free(ledger);
}

static void follow_crowd(Ledger *ledger, Vertex *vertex, Crowd *crowd, Bond bond)
{
    guint size = 0;
    for (const GSList *link = crowd->vertices; link; link = link->next, size++) {
        Edge edge = {link->data, vertex, bond};
        if (edge.before != vertex)
            g_array_append_val(ledger->edges, edge);
    }
    crowd->edges += size > CROWD ? size : 0;
    if (crowd->edges > MOST_CROWD_EDGES) {
        crowd_clear(crowd);
        crowd_add(crowd, vertex);
    }
}

void ledger_follow(Ledger *ledger, Vertex *vertex, const Keys *keys, bool writes, Bond most)
{
    if (vertex->declared)
        return;
    FOR_EACH (const char, key, keys->rivals) {
        Page *page = g_hash_table_lookup(ledger->pages, key);
        if (!page)
            continue;
        follow_crowd(ledger, vertex, &page->writers, MIN(most, writes ? BOND_SHARED : BOND_DATA));
        if (writes) {
            follow_crowd(ledger, vertex, &page->readers, MIN(most, BOND_OVERWRITE));
            page->followed_by = vertex;
        }
    }
}

void ledger_file(Ledger *ledger, Vertex *vertex, const Keys *keys, bool writes)
{
    FOR_EACH (const char, key, keys->own) {
        Page *page = g_hash_table_lookup(ledger->pages, key);
        if (!page) {
            page = g_new0(Page, 1);
            g_hash_table_insert(ledger->pages, g_strdup(key), page);
        }
        if (writes && page->followed_by == vertex) { // whoever follows this writer now follows them too
            crowd_clear(&page->writers);
            crowd_clear(&page->readers);
        }
        crowd_add(writes ? &page->writers : &page->readers, vertex);
    }
}
