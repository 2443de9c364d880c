#include "plan/graph/graph.h"

Graph *graph_new(guint candidates)
{
    Graph *graph = g_new0(Graph, 1);
    graph->candidates = candidates;
    graph->nodes = candidates;
    // With room reserved, `data` is not NULL even if there are no edges.
    graph->edges = g_array_sized_new(false, false, sizeof(Edge), candidates + 1);
    return graph;
}

void graph_free(Graph *graph)
{
    g_array_unref(graph->edges);
    g_free(graph->starts);
    g_free(graph);
}

bool graph_is_join(const Graph *graph, guint node)
{
    return node >= graph->candidates;
}

guint graph_add_join(Graph *graph)
{
    return graph->nodes++;
}

void graph_add_edge(Graph *graph, guint before, guint after, EdgeReason reason)
{
    Edge edge = {before, after, reason};
    g_array_append_val(graph->edges, edge);
}

// Of the edges between two nodes, the strongest comes first.
static int compare_edges(const void *first, const void *second)
{
    const Edge *a = first, *b = second;
    if (a->after != b->after)
        return (int)a->after - (int)b->after;
    if (a->before != b->before)
        return (int)a->before - (int)b->before;
    return (int)b->reason - (int)a->reason;
}

static void remove_repeated_edges(GArray *sorted)
{
    Edge *edges = (Edge *)sorted->data;
    guint kept = 0;
    for (guint i = 0; i < sorted->len; i++) {
        bool repeated =
            kept > 0 && edges[kept - 1].after == edges[i].after && edges[kept - 1].before == edges[i].before;
        if (!repeated)
            edges[kept++] = edges[i];
    }
    g_array_set_size(sorted, kept);
}

void graph_index(Graph *graph)
{
    g_array_sort(graph->edges, compare_edges);
    remove_repeated_edges(graph->edges);
    graph->starts = g_renew(guint, graph->starts, graph->nodes + 1);
    guint next = 0;
    for (guint node = 0; node <= graph->nodes; node++) {
        graph->starts[node] = next;
        while (next < graph->edges->len && g_array_index(graph->edges, Edge, next).after == node)
            next++;
    }
}

const Edge *graph_edges_start(const Graph *graph, guint node)
{
    return &g_array_index(graph->edges, Edge, graph->starts[node]);
}

const Edge *graph_edges_end(const Graph *graph, guint node)
{
    return graph_edges_start(graph, node + 1);
}

Graph *graph_reversed(const Graph *graph)
{
    Graph *reversed = graph_new(graph->candidates);
    reversed->nodes = graph->nodes;
    for (guint i = 0; i < graph->edges->len; i++) {
        const Edge *edge = &g_array_index(graph->edges, Edge, i);
        graph_add_edge(reversed, edge->after, edge->before, edge->reason);
    }
    graph_index(reversed);
    return reversed;
}

void graph_mark_needs(const Graph *graph, bool *marks)
{
    g_autofree guint *pending = g_new(guint, graph->nodes);
    guint count = 0;
    for (guint node = 0; node < graph->nodes; node++)
        if (marks[node])
            pending[count++] = node;
    while (count > 0) {
        guint node = pending[--count];
        FOR_EACH_EDGE_INTO (edge, graph, node) {
            if (marks[edge->before])
                continue;
            marks[edge->before] = true;
            pending[count++] = edge->before;
        }
    }
}
