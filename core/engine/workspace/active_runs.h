// Looks among the workspace's active runs for duplicates: runs of ours, from any machine, that have a step under way
// with the same parameters.
#pragma once

#include "api/api.h"
#include "bundle/job.h"
#include "history/invocation.h"

typedef struct ActiveRuns ActiveRuns;

// Starts listing the active runs, so that the answer is there when the plan is.
ActiveRuns *active_runs_new(Api *api);
// Asks for the active runs anew.
void active_runs_look_again(ActiveRuns *active);
void active_runs_free(ActiveRuns *active);
// ERROR_DUPLICATE if one of the steps (Step) has a duplicate. The invocation's own runs are none.
// `job` is NULL unless the steps are the tasks of a declared one.
bool active_runs_check(ActiveRuns *active, const Invocation *invocation, const DeclaredJob *job, const GPtrArray *steps,
                       GError **error);
