// The tasks of a declared job on this machine: its notebooks and Python files, each after all that it depends on.
#pragma once

#include "bundle/job.h"
#include "history/invocation.h"

// Refuses, by name, the steps (Step) that need more than that.
bool declared_tasks_check(const DeclaredJob *job, const GPtrArray *steps, GError **error);
// Adds to a description from runner_describe_job() what local_runner/declared.py reads.
void declared_task_describe(const DeclaredJob *job, const Invocation *invocation, const Step *step, cJSON *description);
