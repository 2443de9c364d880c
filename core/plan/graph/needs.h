// Turns conflicts and declarations into the plan's graph.
#pragma once

#include "plan/graph/graph.h"

// The indexed graph of numbered candidates whose declared needs come before them. A candidate whose needs are declared
// ceases to be a barrier.
Graph *needs_graph(const GPtrArray *candidates);
