// Orders a graph that may have cycles. The result is the same as if each join were replaced by edges from all of its
// members. Nothing here recurses, since a chain can be thousands long.
#pragma once

#include "plan/graph/graph.h"

// Each of these takes an indexed graph.

// The candidates (guint) in their present order, except that whatever one needs is pulled ahead of it.
GArray *sort_needs_first(const Graph *graph);
// Candidates (guint) of which each needs the next, with the first one again at the end; NULL if there is no cycle.
GArray *sort_find_cycle(const Graph *graph);
// An indexed copy of the graph, without the needs that have this reason and lie on a cycle.
Graph *sort_break_cycles(const Graph *graph, EdgeReason reason);
