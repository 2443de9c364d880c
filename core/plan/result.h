// Turns the candidates and their graph into the plan's steps.
#pragma once

#include "plan/graph/graph.h"
#include "plan/step.h"
#include "project/launches.h"

// What has read the notebooks of the steps, and those that they launch.
typedef struct {
    const Loader *loader;
    const Launches *launches;
} CodeReader;

// Fills in the code of a step that has its notebook, and its digests unless the notebook's `scan` is NULL.
void step_describe_code(Step *step, const Scan *scan, const CodeReader *reader);

// Lets all the plain files count for the step if these settings of the Jobs API, which may be NULL, install any file.
void step_mind_installed_files(Step *step, const cJSON *settings);

// Adds a node to the plan for each node of the graph, which is that of the numbered `candidates`. It has the notebooks
// read that they launch, and fails only if that is interrupted.
bool result_add_steps(Plan *plan, const GPtrArray *candidates, const Graph *graph, Loader *loader, GError **error);
