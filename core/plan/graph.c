#include "plan/graph.h"

#include "base/each.h"
#include "plan/conflicts.h"

// With a whole layer excluded, each notebook after it could need each one before it. Past this many, the first such
// notebook waits for everything, and the rest wait for that one.
#define MOST_PASSED_THROUGH 128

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

// Going through the vertices in order, to replace each need that is not selected by what that one needs.
typedef struct {
    Vertex *floor; // the latest selected vertex that waits for all before it
    bool *crowded; // by position: it is not selected, and simply counts as needing all before it
} Passage;

// NULL if there are too many by way of unselected ones.
static GPtrArray *selected_needs(const Passage *passage, const Vertex *vertex)
{
    guint floor = passage->floor ? passage->floor->position : 0;
    g_autoptr(GPtrArray) needs = g_ptr_array_new();
    FOR_EACH (Vertex, need, vertex->step.direct) {
        if (passage->crowded[need->position] && need->position >= floor)
            return NULL;
        if (passage->crowded[need->position])
            g_ptr_array_add(needs, passage->floor);
        if (!need->selected)
            FOR_EACH (Vertex, further, need->step.needs)
                g_ptr_array_add(needs, further->position < floor && !vertex->declared ? passage->floor : further);
    }
    vertices_sort_unique(needs);
    if (needs->len > MOST_PASSED_THROUGH)
        return NULL;
    FOR_EACH (Vertex, need, vertex->step.direct)
        if (need->selected)
            g_ptr_array_add(needs, need);
    vertices_sort_unique(needs);
    return g_steal_pointer(&needs);
}

static bool all_selected(const GPtrArray *vertices)
{
    FOR_EACH (const Vertex, vertex, vertices)
        if (!vertex->selected)
            return false;
    return true;
}

void graph_skip_unselected(const GPtrArray *vertices)
{
    g_autoptr(GPtrArray) since = g_ptr_array_new(); // the floor, and the selected ones after it
    g_autofree bool *crowded = g_new0(bool, vertices->len);
    Passage passage = {NULL, crowded};
    FOR_EACH (Vertex, vertex, vertices) {
        Step *step = &vertex->step;
        step->needs = all_selected(step->direct) ? g_ptr_array_ref(step->direct) : selected_needs(&passage, vertex);
        bool needs_all = !step->needs;
        if (needs_all)
            step->needs = vertex->selected ? g_ptr_array_copy(since, NULL, NULL) : g_ptr_array_new();
        crowded[vertex->position] = needs_all && !vertex->selected;
        if (vertex->selected && (needs_all || step->barrier)) {
            passage.floor = vertex;
            g_ptr_array_set_size(since, 0);
        }
        if (vertex->selected)
            g_ptr_array_add(since, vertex);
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
