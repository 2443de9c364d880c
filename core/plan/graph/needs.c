#include "plan/graph/needs.h"

#include "base/each.h"
#include "plan/graph/conflicts.h"

// Drops the edges at barriers that one step in between already implies. `implied` is scratch space, by position.
static void link_vertex(Vertex *vertex, const Edge *edges, guint count, GPtrArray *const *unpruned,
                        const Vertex **implied)
{
    FOR_EACH (const Vertex, need, unpruned[vertex->position])
        FOR_EACH (const Vertex, further, unpruned[need->position])
            implied[further->position] = vertex;
    vertex->needs = g_ptr_array_new();
    for (guint i = 0; i < count; i++)
        if (edges[i].bond != BOND_BARRIER || implied[edges[i].before->position] != vertex)
            g_ptr_array_add(vertex->needs, edges[i].before);
    vertices_sort_unique(vertex->needs);
}

void graph_link(const GPtrArray *vertices)
{
    g_autoptr(GArray) edges = conflicts_find(vertices);
    g_autoptr(GPtrArray) unpruned = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autofree const Vertex **implied = g_new0(const Vertex *, vertices->len);
    guint next = 0;
    FOR_EACH (Vertex, vertex, vertices) {
        if (vertex->declared) {
            g_ptr_array_add(unpruned, g_ptr_array_ref(vertex->declared));
            vertex->needs = g_ptr_array_ref(vertex->declared);
            g_clear_pointer(&vertex->barrier, g_free);
            continue;
        }
        guint first = next;
        GPtrArray *needs = g_ptr_array_new();
        for (; next < edges->len && g_array_index(edges, Edge, next).after == vertex; next++)
            g_ptr_array_add(needs, g_array_index(edges, Edge, next).before);
        vertices_sort_unique(needs);
        g_ptr_array_add(unpruned, needs);
        link_vertex(vertex, needs->len ? &g_array_index(edges, Edge, first) : NULL, next - first,
                    (GPtrArray *const *)unpruned->pdata, implied);
    }
}

void graph_mark_upstream(const GPtrArray *vertices, bool *marks)
{
    for (guint i = vertices->len; i-- > 0;)
        if (marks[i])
            FOR_EACH (const Vertex, need, ((Vertex *)vertices->pdata[i])->needs)
                marks[need->position] = true;
}

void graph_mark_downstream(const GPtrArray *vertices, bool *marks)
{
    FOR_EACH (const Vertex, vertex, vertices)
        FOR_EACH (const Vertex, need, vertex->needs)
            marks[vertex->position] = marks[vertex->position] || marks[need->position];
}
