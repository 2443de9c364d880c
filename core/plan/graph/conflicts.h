// The rules for which candidates must keep their order: tables, paths, views, schemas, folders and barriers.
#pragma once

#include "plan/graph/graph.h"

// Adds edges that hold every conflicting pair of the numbered candidates in their present order, directly or by way of
// others. A candidate that reaches too many tables through views is made a barrier.
void conflicts_add_edges(Graph *graph, const GPtrArray *candidates);
