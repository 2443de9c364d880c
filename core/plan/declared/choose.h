// Which of a declared job's tasks are to run: --select, --exclude and paths, and what those bring along.
#pragma once

#include "plan/declared/task_graph.h"
#include "plan/select/selection.h"

// Fills in every task's `companions` and `is_selected`, and tells the plan what was left out or brought along. The
// tasks must have their scans.
bool tasks_choose(const TaskGraph *graph, const DeclaredJob *job, const Selection *selection, Plan *plan,
                  GError **error);
