// Task values belong to one run. So a step that reads one can only run without its setter by a repair of that run.
#pragma once

#include "run/execution.h"

// Looks for a way to run the steps (Step, all of one round) by repairing a run that the invocation has had, and returns
// what Submission.repair needs. If there is none, that is ERROR_NOT_FOUND with the reason.
cJSON *task_values_find_repair(const Execution *execution, const Plan *plan, const GPtrArray *steps, GError **error);
// The steps (Step) that are not among these, and whose values one of these reads; each once.
GPtrArray *task_values_missing_setters(const GPtrArray *steps);
// Whether the steps can have the values of their setters without running those again; else ERROR_NOT_FOUND with the
// reason. An engine that has no repairs keeps the values of an invocation.
bool task_values_are_kept(const Execution *execution, const Plan *plan, const GPtrArray *steps, GError **error);
