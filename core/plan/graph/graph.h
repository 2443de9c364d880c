// Which candidates must run before which, as edges between numbered nodes.
#pragma once

#include <glib.h>
#include <stdbool.h>

// A thousand readers of what a thousand others write would take a million edges. So a set with more members than this
// gets a join: a node that needs them all, and that the others need instead.
#define MOST_WITHOUT_JOIN 16

// Why one node goes before another, from the weakest reason to the strongest.
typedef enum {
    REASON_BARRIER,   // one of them could do anything, or the earlier one is a check
    REASON_OVERWRITE, // the later one writes what the earlier one reads
    REASON_SHARED,    // both write it, or a table and a path may be the same thing
    REASON_MOVE,      // it is to be moved ahead of the other, which needs it
    REASON_DATA,      // the later one reads what the earlier one writes
    REASON_DECLARED,  // depends_on says so
    REASON_JOIN,      // the earlier one is a member of the later one, which is a join
} EdgeReason;

typedef struct {
    guint before, after;
    EdgeReason reason;
} Edge;

// The first nodes are the candidates, by their positions. The rest are joins.
typedef struct {
    guint candidates, nodes;
    GArray *edges; // Edge
    guint *starts; // by node: where the edges into it start; set by graph_index()
} Graph;

Graph *graph_new(guint candidates);
void graph_free(Graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_free)

bool graph_is_join(const Graph *graph, guint node);
// Gives the new node. Its members are added as edges into it, with REASON_JOIN.
guint graph_add_join(Graph *graph);
void graph_add_edge(Graph *graph, guint before, guint after, EdgeReason reason);
// Sorts the edges, and keeps only the strongest between any two nodes. It must be called after the graph has changed,
// and before the functions below.
void graph_index(Graph *graph);

// The edges into a node lie between these two. Those from candidates come first, in order, and then those from joins.
const Edge *graph_edges_start(const Graph *graph, guint node);
const Edge *graph_edges_end(const Graph *graph, guint node);
// NOLINTBEGIN(bugprone-macro-parentheses): a name that is being declared cannot stand in parentheses
#define FOR_EACH_EDGE_INTO(edge, graph, node) \
    for (const Edge *edge = graph_edges_start(graph, node), *edge##_end = graph_edges_end(graph, node); \
         edge != edge##_end; edge++)
// NOLINTEND(bugprone-macro-parentheses)

// The same nodes with every edge turned round, and indexed.
Graph *graph_reversed(const Graph *graph);
// Given a mark for each node, also marks all that the marked nodes need, at any depth.
void graph_mark_needs(const Graph *graph, bool *marks);
