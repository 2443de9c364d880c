#include "plan/graph/sort.h"

#include "base/each.h"

typedef enum { UNSEEN, OPEN, DONE } Visit;

// By position: the vertices (in order) that come before it or, if not `before`, after it.
static GPtrArray *neighbours_of(const GPtrArray *vertices, const GArray *edges, bool before)
{
    GPtrArray *neighbours = g_ptr_array_new_full(vertices->len, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < vertices->len; i++)
        g_ptr_array_add(neighbours, g_ptr_array_new());
    for (guint i = 0; i < edges->len; i++) {
        const Edge *edge = &g_array_index(edges, Edge, i);
        const Vertex *from = before ? edge->after : edge->before;
        g_ptr_array_add(neighbours->pdata[from->position], before ? edge->before : edge->after);
    }
    FOR_EACH (GPtrArray, list, neighbours)
        vertices_sort_unique(list);
    return neighbours;
}

static GPtrArray *cycle_to(const GPtrArray *path, Vertex *vertex)
{
    GPtrArray *cycle = g_ptr_array_new();
    FOR_EACH (Vertex, step, path)
        if (step == vertex || cycle->len > 0)
            g_ptr_array_add(cycle, step);
    g_ptr_array_add(cycle, vertex);
    return cycle;
}

GPtrArray *walk_in_order(const GPtrArray *vertices, const GArray *edges, GPtrArray **cycle)
{
    g_autoptr(GPtrArray) before = neighbours_of(vertices, edges, true);
    g_autofree Visit *visits = g_new0(Visit, vertices->len);
    g_autofree guint *tried = g_new0(guint, vertices->len);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    GPtrArray *order = g_ptr_array_sized_new(vertices->len);
    FOR_EACH (Vertex, start, vertices) {
        if (visits[start->position] == UNSEEN)
            g_ptr_array_add(path, start);
        while (path->len > 0) {
            guint at = ((Vertex *)path->pdata[path->len - 1])->position;
            const GPtrArray *needs = before->pdata[at];
            Vertex *next = tried[at] < needs->len ? needs->pdata[tried[at]++] : NULL;
            visits[at] = next ? OPEN : DONE;
            if (!next)
                g_ptr_array_add(order, g_ptr_array_steal_index(path, path->len - 1));
            else if (visits[next->position] == UNSEEN)
                g_ptr_array_add(path, next);
            else if (visits[next->position] == OPEN && cycle && !*cycle)
                *cycle = cycle_to(path, next);
        }
    }
    return order;
}

// Kosaraju's algorithm: two vertices get the same number exactly if each can reach the other.
static guint *find_components(const GPtrArray *vertices, const GArray *edges)
{
    g_autoptr(GPtrArray) order = walk_in_order(vertices, edges, NULL);
    g_autoptr(GPtrArray) after = neighbours_of(vertices, edges, false);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    guint *components = g_new0(guint, vertices->len);
    for (guint number = order->len; number > 0; number--) {
        g_ptr_array_add(pending, order->pdata[number - 1]);
        while (pending->len > 0) {
            const Vertex *vertex = g_ptr_array_steal_index(pending, pending->len - 1);
            if (components[vertex->position])
                continue;
            components[vertex->position] = number;
            g_ptr_array_extend(pending, after->pdata[vertex->position], NULL, NULL);
        }
    }
    return components;
}

void walk_break_cycles(const GPtrArray *vertices, GArray *edges, Bond bond)
{
    g_autofree guint *components = find_components(vertices, edges);
    guint kept = 0;
    for (guint i = 0; i < edges->len; i++) {
        Edge edge = g_array_index(edges, Edge, i);
        if (edge.bond != bond || components[edge.before->position] != components[edge.after->position])
            g_array_index(edges, Edge, kept++) = edge;
    }
    g_array_set_size(edges, kept);
}
