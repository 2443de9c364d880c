// What goes into a declared task, for telling whether an earlier success of it still stands.
#pragma once

#include "plan/declared/task_graph.h"
#include "plan/result.h"

// Whether its notebook, script, query or dbt project is a file of the checkout.
bool task_runs_checkout(const JobTask *task);
// The path of that notebook or file as it is sent; "" if it has none.
const char *task_code_path(const JobTask *task);
// Gives the task's step its digests, and tells the plan if it runs other code than the checkout's.
void task_describe_inputs(const JobTask *task, const DeclaredJob *job, const CodeReader *reader, Plan *plan);
