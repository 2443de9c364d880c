// A hash table from a string to an array of borrowed items.
#pragma once

#include <glib.h>

static inline GHashTable *index_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
}

static inline void index_add(GHashTable *index, const char *key, void *item)
{
    GPtrArray *items = g_hash_table_lookup(index, key);
    if (!items) {
        items = g_ptr_array_new();
        g_hash_table_insert(index, g_strdup(key), items);
    }
    g_ptr_array_add(items, item);
}
