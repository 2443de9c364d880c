// A notebook that writes nothing, or only a log, is there to fail. So it holds back all that is later and writes, as it
// does without -j.
#pragma once

#include "plan/graph/graph.h"

// The candidates must be numbered.
void checks_add_edges(Graph *graph, const GPtrArray *candidates);
