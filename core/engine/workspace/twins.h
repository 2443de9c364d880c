// Finds twins: runs of ours, from any machine, that have a step under way with the same parameters.
#pragma once

#include "api/api.h"
#include "bundle/job.h"
#include "history/invocation.h"

typedef struct Twins Twins;

// Starts listing the active runs, so that the answer is there when the plan is.
Twins *twins_new(Api *api);
// Asks for the active runs anew.
void twins_look_again(Twins *twins);
void twins_free(Twins *twins);
// ERROR_DUPLICATE if one of the steps (Step) has a twin. The invocation's own runs are none.
// `job` is NULL unless the steps are the tasks of a declared one.
bool twins_check(Twins *twins, const Invocation *invocation, const DeclaredJob *job, const GPtrArray *steps,
                 GError **error);
