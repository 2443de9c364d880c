#include "plan/graph/needs.h"

#include "base/each.h"
#include "plan/candidate.h"
#include "plan/graph/checks.h"
#include "plan/graph/conflicts.h"
#include "plan/graph/depends_on.h"
#include "plan/graph/task_values.h"

// A set of nodes that can be listed, and emptied at the cost of its size.
typedef struct {
    bool *contains; // by node
    guint *members;
    guint count;
} NodeSet;

static NodeSet node_set_new(const Graph *graph)
{
    return (NodeSet){g_new0(bool, graph->nodes), g_new(guint, graph->nodes)};
}

static void node_set_clear(NodeSet *set)
{
    g_free(set->contains);
    g_free(set->members);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NodeSet, node_set_clear)

static void node_set_empty(NodeSet *set)
{
    for (guint i = 0; i < set->count; i++)
        set->contains[set->members[i]] = false;
    set->count = 0;
}

static void add_direct_needs(NodeSet *set, const Graph *graph, guint node)
{
    FOR_EACH_EDGE_INTO (edge, graph, node) {
        if (set->contains[edge->before])
            continue;
        set->contains[edge->before] = true;
        set->members[set->count++] = edge->before;
    }
}

// Adds the candidate's needs, with the members of those that are joins.
static void add_needs(NodeSet *set, const Graph *graph, guint candidate)
{
    guint next = set->count;
    add_direct_needs(set, graph, candidate);
    for (; next < set->count; next++)
        if (graph_is_join(graph, set->members[next]))
            add_direct_needs(set, graph, set->members[next]);
}

// Fills `implied` with what the candidate's needs need. `needs` is working space.
static void find_implied(const Graph *graph, guint candidate, NodeSet *needs, NodeSet *implied)
{
    node_set_empty(needs);
    node_set_empty(implied);
    add_needs(needs, graph, candidate);
    for (guint i = 0; i < needs->count; i++)
        if (!graph_is_join(graph, needs->members[i]))
            add_needs(implied, graph, needs->members[i]);
}

// Only an edge among several can be implied by another.
static bool may_have_implied_barrier_edge(const Graph *graph, guint node)
{
    if (graph_edges_end(graph, node) - graph_edges_start(graph, node) < 2)
        return false;
    FOR_EACH_EDGE_INTO (edge, graph, node)
        if (edge->reason == REASON_BARRIER)
            return true;
    return false;
}

// A barrier has an edge with every candidate around it. The plan is easier to read without those that one candidate in
// between already implies.
static Graph *without_implied_barrier_edges(const Graph *graph)
{
    Graph *result = graph_new(graph->candidates);
    result->nodes = graph->nodes;
    g_auto(NodeSet) needs = node_set_new(graph);
    g_auto(NodeSet) implied = node_set_new(graph);
    for (guint node = 0; node < graph->nodes; node++) {
        if (may_have_implied_barrier_edge(graph, node))
            find_implied(graph, node, &needs, &implied);
        else
            node_set_empty(&implied);
        FOR_EACH_EDGE_INTO (edge, graph, node)
            if (edge->reason != REASON_BARRIER || !implied.contains[edge->before])
                graph_add_edge(result, edge->before, node, edge->reason);
    }
    graph_index(result);
    return result;
}

Graph *needs_graph(const GPtrArray *candidates)
{
    g_autoptr(Graph) graph = graph_new(candidates->len);
    conflicts_add_edges(graph, candidates);
    checks_add_edges(graph, candidates);
    depends_on_add_edges(graph, candidates);
    task_values_add_edges(graph, candidates);
    graph_index(graph);
    // This comes last, because the later candidates must still wait for it as for a barrier.
    FOR_EACH (Candidate, candidate, candidates)
        if (candidate->declared_needs)
            g_clear_pointer(&candidate->barrier, g_free);
    return without_implied_barrier_edges(graph);
}
