// A hash table from a string to a GPtrArray of borrowed items.
#pragma once

#include <glib.h>
#include <stdbool.h>

static inline GHashTable *multimap_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
}

static inline void multimap_add(GHashTable *multimap, const char *key, void *item)
{
    GPtrArray *items = g_hash_table_lookup(multimap, key);
    if (!items) {
        items = g_ptr_array_new();
        g_hash_table_insert(multimap, g_strdup(key), items);
    }
    g_ptr_array_add(items, item);
}

// Appends the items under a key, if there are any, to `items`. Says whether there were.
static inline bool multimap_collect(GHashTable *multimap, const char *key, GPtrArray *items)
{
    GPtrArray *found = g_hash_table_lookup(multimap, key);
    if (found)
        g_ptr_array_extend(items, found, NULL, NULL);
    return found != NULL;
}
