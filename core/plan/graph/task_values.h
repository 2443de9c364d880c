// The needs that come from task values: whoever reads one needs the step that sets it, whatever depends_on says.
#pragma once

#include "plan/candidate.h"
#include "plan/graph/graph.h"
#include "plan/select/names.h"

// Finds the `setters` of each ValueNeed among the candidates.
void task_values_resolve(const GPtrArray *candidates, const ProjectNames *project);
// The one candidate that a need's key stands for, which may be the reader itself; else NULL.
Candidate *value_need_setter(const ValueNeed *need);
// Adds an edge to each of the numbered candidates from its earlier setters, and from all earlier candidates that set a
// value if one of its keys is unknown.
void task_values_add_edges(Graph *graph, const GPtrArray *candidates);

// The last part of a notebook's name. It points into that name.
const char *notebook_file_name(const char *notebook);
// Whether a task key is a notebook's file name, with or without a leading number.
bool key_names_notebook(const char *task_key, const char *notebook);
