// Turns the candidates and their graph into the plan's steps.
#pragma once

#include "plan/graph/graph.h"
#include "plan/step.h"
#include "project/loader.h"

// Adds a node to the plan for each node of the graph, which is that of the numbered `candidates`.
void result_add_steps(Plan *plan, const GPtrArray *candidates, const Graph *graph, const Loader *loader);
