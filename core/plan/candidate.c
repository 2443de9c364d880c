#include "plan/candidate.h"

#include "base/each.h"

Vertex *vertex_new(const char *name)
{
    Vertex *vertex = g_new0(Vertex, 1);
    vertex->name = g_strdup(name);
    vertex->stage = path_stage(name);
    return vertex;
}

void vertex_free(Vertex *vertex)
{
    g_clear_pointer(&vertex->notebook, notebook_unref);
    g_clear_pointer(&vertex->scan, scan_free);
    g_clear_pointer(&vertex->declared, g_ptr_array_unref);
    g_clear_pointer(&vertex->needs, g_ptr_array_unref);
    g_free(vertex->name);
    g_free(vertex->barrier);
    g_free(vertex->digest);
    g_free(vertex);
}

void vertices_number(const GPtrArray *vertices)
{
    guint position = 0;
    FOR_EACH (Vertex, vertex, vertices)
        vertex->position = position++;
}

GPtrArray *vertices_names(const GPtrArray *vertices)
{
    GPtrArray *names = g_ptr_array_sized_new(vertices->len);
    FOR_EACH (Vertex, vertex, vertices)
        g_ptr_array_add(names, vertex->name);
    return names;
}

GHashTable *vertices_by_name(const GPtrArray *vertices)
{
    GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Vertex, vertex, vertices)
        g_hash_table_insert(by_name, vertex->name, vertex);
    return by_name;
}

static int compare_positions(const void *a, const void *b)
{
    return (int)(*(Vertex *const *)a)->position - (int)(*(Vertex *const *)b)->position;
}

void vertices_sort_unique(GPtrArray *vertices)
{
    g_ptr_array_sort(vertices, compare_positions);
    guint kept = 0;
    for (guint i = 0; i < vertices->len; i++)
        if (kept == 0 || vertices->pdata[kept - 1] != vertices->pdata[i])
            vertices->pdata[kept++] = vertices->pdata[i];
    g_ptr_array_set_size(vertices, (int)kept);
}
