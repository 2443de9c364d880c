#include "plan/graph/sort.h"

#define NO_NODE G_MAXUINT

typedef enum { VISIT_NOT_BEGUN, VISIT_BEGUN, VISIT_FINISHED } Visit;

// A depth-first search through the candidates, which tries each one's needs from the earliest to the latest.
typedef struct {
    const Graph *graph;
    bool stop_at_cycle;
    Visit *visits; // by candidate
    guint *passed; // by node: how many of its edges from candidates need no more attention
    GArray *path;  // guint: the candidates whose visit has begun, each needing the next
    GArray *order; // guint: the candidates whose visit has finished
    GArray *joins; // guint: working space for earliest_need()
} DepthSearch;

static GArray *nodes_new(void)
{
    return g_array_new(false, false, sizeof(guint));
}

static guint last_node(const GArray *nodes)
{
    return g_array_index(nodes, guint, nodes->len - 1);
}

static guint pop_node(GArray *nodes)
{
    guint node = last_node(nodes);
    g_array_set_size(nodes, nodes->len - 1);
    return node;
}

static DepthSearch search_new(const Graph *graph, bool stop_at_cycle)
{
    return (DepthSearch){
        .graph = graph,
        .stop_at_cycle = stop_at_cycle,
        .visits = g_new0(Visit, graph->candidates),
        .passed = g_new0(guint, graph->nodes),
        .path = nodes_new(),
        .order = nodes_new(),
        .joins = nodes_new(),
    };
}

static void search_clear(DepthSearch *search)
{
    g_free(search->visits);
    g_free(search->passed);
    g_array_unref(search->path);
    g_array_unref(search->order);
    g_array_unref(search->joins);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DepthSearch, search_clear)

// A need whose visit has begun closes a cycle, which matters only to a search for one.
static bool needs_attention(const DepthSearch *search, guint candidate)
{
    Visit visit = search->visits[candidate];
    return visit == VISIT_NOT_BEGUN || (visit == VISIT_BEGUN && search->stop_at_cycle);
}

// The earliest candidate with an edge into the node that needs attention, or NO_NODE. All who need a join share the
// progress through its members, so that those are passed only once.
static guint earliest_direct_need(DepthSearch *search, guint node)
{
    const Edge *edge = graph_edges_start(search->graph, node) + search->passed[node];
    const Edge *end = graph_edges_end(search->graph, node);
    for (; edge != end && !graph_is_join(search->graph, edge->before); edge++) {
        if (needs_attention(search, edge->before))
            return edge->before;
        search->passed[node]++;
    }
    return NO_NODE;
}

static void push_needed_joins(DepthSearch *search, guint node)
{
    const Edge *start = graph_edges_start(search->graph, node);
    const Edge *end = graph_edges_end(search->graph, node);
    for (; end != start && graph_is_join(search->graph, end[-1].before); end--)
        g_array_append_val(search->joins, end[-1].before);
}

// As earliest_direct_need(), but it also looks among the members of joins.
static guint earliest_need(DepthSearch *search, guint candidate)
{
    guint earliest = earliest_direct_need(search, candidate);
    push_needed_joins(search, candidate);
    while (search->joins->len > 0) {
        guint join = pop_node(search->joins);
        guint member = earliest_direct_need(search, join);
        earliest = MIN(earliest, member);
        push_needed_joins(search, join);
    }
    return earliest;
}

static void begin_visit(DepthSearch *search, guint candidate)
{
    search->visits[candidate] = VISIT_BEGUN;
    g_array_append_val(search->path, candidate);
}

static void finish_visit(DepthSearch *search)
{
    guint candidate = pop_node(search->path);
    search->visits[candidate] = VISIT_FINISHED;
    g_array_append_val(search->order, candidate);
}

// If it stops at a cycle, it gives the candidate on the path that the end of the path needs. Else it gives NO_NODE.
static guint search_all(DepthSearch *search)
{
    for (guint start = 0; start < search->graph->candidates; start++) {
        if (search->visits[start] == VISIT_NOT_BEGUN)
            begin_visit(search, start);
        while (search->path->len > 0) {
            guint need = earliest_need(search, last_node(search->path));
            if (need == NO_NODE)
                finish_visit(search);
            else if (search->visits[need] == VISIT_NOT_BEGUN)
                begin_visit(search, need);
            else
                return need;
        }
    }
    return NO_NODE;
}

GArray *sort_needs_first(const Graph *graph)
{
    g_auto(DepthSearch) search = search_new(graph, false);
    search_all(&search);
    return g_array_ref(search.order);
}

GArray *sort_find_cycle(const Graph *graph)
{
    g_auto(DepthSearch) search = search_new(graph, true);
    guint first = search_all(&search);
    if (first == NO_NODE)
        return NULL;
    guint start = 0;
    while (g_array_index(search.path, guint, start) != first)
        start++;
    GArray *cycle = g_array_ref(search.path);
    g_array_remove_range(cycle, 0, start);
    g_array_append_val(cycle, first);
    return cycle;
}

// Kosaraju's algorithm. It gives each node a number, and the two ends of an edge into a candidate have the same number
// exactly if the edge lies on a cycle.
static guint *find_components(const Graph *graph)
{
    g_autoptr(GArray) order = sort_needs_first(graph);
    g_autoptr(Graph) reversed = graph_reversed(graph);
    g_autoptr(GArray) pending = nodes_new();
    guint *components = g_new0(guint, graph->nodes);
    for (guint number = order->len; number > 0; number--) {
        g_array_append_val(pending, g_array_index(order, guint, number - 1));
        while (pending->len > 0) {
            guint node = pop_node(pending);
            if (components[node])
                continue;
            components[node] = number;
            FOR_EACH_EDGE_INTO (edge, reversed, node)
                g_array_append_val(pending, edge->before);
        }
    }
    return components;
}

// Removing the edge from a join would also remove the needs on those of its members that are on no cycle. So the edge
// is given a substitute: a new join, of those members alone.
typedef struct {
    Graph *graph;
    const guint *components; // by node
    guint *substitutes;      // by node: the substitute of a join, or 0 if it has none
    GArray *pending;         // guint: joins whose substitutes are still to be given their members
} CycleBreaker;

static bool is_on_cycle(const CycleBreaker *breaker, const Edge *edge)
{
    return breaker->components[edge->before] == breaker->components[edge->after];
}

// Adds what is left of an edge that lies on a cycle, as an edge into `after`.
static void add_rest_of_edge(CycleBreaker *breaker, const Edge *edge, guint after)
{
    guint join = edge->before;
    if (!graph_is_join(breaker->graph, join))
        return;
    if (!breaker->substitutes[join]) {
        breaker->substitutes[join] = graph_add_join(breaker->graph);
        g_array_append_val(breaker->pending, join);
    }
    graph_add_edge(breaker->graph, breaker->substitutes[join], after, edge->reason);
}

static void fill_substitutes(CycleBreaker *breaker, const Graph *original)
{
    while (breaker->pending->len > 0) {
        guint join = pop_node(breaker->pending);
        guint substitute = breaker->substitutes[join];
        FOR_EACH_EDGE_INTO (edge, original, join) {
            if (is_on_cycle(breaker, edge))
                add_rest_of_edge(breaker, edge, substitute);
            else
                graph_add_edge(breaker->graph, edge->before, substitute, REASON_JOIN);
        }
    }
}

Graph *sort_break_cycles(const Graph *graph, EdgeReason reason)
{
    Graph *result = graph_new(graph->candidates);
    result->nodes = graph->nodes;
    g_autofree guint *components = find_components(graph);
    g_autofree guint *substitutes = g_new0(guint, graph->nodes);
    g_autoptr(GArray) pending = nodes_new();
    CycleBreaker breaker = {result, components, substitutes, pending};
    for (guint i = 0; i < graph->edges->len; i++) {
        const Edge *edge = &g_array_index(graph->edges, Edge, i);
        if (edge->reason == reason && is_on_cycle(&breaker, edge))
            add_rest_of_edge(&breaker, edge, edge->after);
        else
            graph_add_edge(result, edge->before, edge->after, edge->reason);
    }
    fill_substitutes(&breaker, graph);
    graph_index(result);
    return result;
}
