// Turns the candidates and their graph into the plan's steps.
#pragma once

#include "plan/graph/graph.h"
#include "plan/step.h"
#include "project/loader.h"

// Adds a node to the plan for each node of the graph, which is that of the numbered `candidates`. It has the notebooks
// read that they launch, and fails only if that is interrupted.
bool result_add_steps(Plan *plan, const GPtrArray *candidates, const Graph *graph, Loader *loader, GError **error);
