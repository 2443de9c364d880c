#include "plan/graph.h"

#include "base/each.h"
#include "plan/conflicts.h"

// Drops the edges at barriers that one step in between already implies. `implied` is scratch space, by position.
static void link_vertex(Vertex *vertex, const Edge *edges, guint count, GPtrArray *const *unpruned,
                        const Vertex **implied)
{
    FOR_EACH (const Vertex, need, unpruned[vertex->position])
        FOR_EACH (const Vertex, further, unpruned[need->position])
            implied[further->position] = vertex;
    vertex->step.direct = g_ptr_array_new();
    for (guint i = 0; i < count; i++)
        if (edges[i].bond != BOND_BARRIER || implied[edges[i].before->position] != vertex)
            g_ptr_array_add(vertex->step.direct, edges[i].before);
    vertices_sort_unique(vertex->step.direct);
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
            vertex->step.direct = g_ptr_array_ref(vertex->declared);
            g_clear_pointer(&vertex->step.barrier, g_free);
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

// `marks` is scratch space, by position.
static GPtrArray *selected_needs(Vertex *vertex, const Vertex **marks)
{
    bool all_selected = true;
    FOR_EACH (const Vertex, need, vertex->step.direct)
        all_selected = all_selected && need->selected;
    if (all_selected)
        return g_ptr_array_ref(vertex->step.direct);
    if (vertex->step.direct->len == 1)
        return g_ptr_array_ref(((Step *)vertex->step.direct->pdata[0])->needs);
    GPtrArray *needs = g_ptr_array_new();
    const GPtrArray *previous = NULL;
    FOR_EACH (Vertex, need, vertex->step.direct) {
        if (need->selected) {
            g_ptr_array_add(needs, need);
        } else if (need->step.needs != previous) {
            previous = need->step.needs;
            FOR_EACH (Vertex, further, previous) {
                if (marks[further->position] != vertex)
                    g_ptr_array_add(needs, further);
                marks[further->position] = vertex;
            }
        }
    }
    vertices_sort_unique(needs);
    return needs;
}

void graph_skip_unselected(const GPtrArray *vertices)
{
    g_autofree const Vertex **marks = g_new0(const Vertex *, vertices->len);
    const Vertex *previous = NULL;
    FOR_EACH (Vertex, vertex, vertices) {
        bool same = previous && previous->step.direct == vertex->step.direct; // as declared for a whole layer
        vertex->step.needs = same ? g_ptr_array_ref(previous->step.needs) : selected_needs(vertex, marks);
        previous = vertex;
    }
}

void graph_mark_upstream(const GPtrArray *vertices, bool *marks)
{
    for (guint i = vertices->len; i-- > 0;)
        if (marks[i])
            FOR_EACH (const Vertex, need, ((Step *)vertices->pdata[i])->direct)
                marks[need->position] = true;
}

void graph_mark_downstream(const GPtrArray *vertices, bool *marks)
{
    FOR_EACH (const Vertex, vertex, vertices)
        FOR_EACH (const Vertex, need, vertex->step.direct)
            marks[vertex->position] = marks[vertex->position] || marks[need->position];
}
