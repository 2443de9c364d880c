// Which tasks need not run: for --resume, and for --changed.
#pragma once

#include "history/index.h"
#include "plan/plan.h"

// Refuses parameters from the command line that differ from the recorded ones, and returns those to use.
cJSON *resume_parameters(const Invocation *earlier, const cJSON *given, GError **error);
// Gives the invocation's tasks their earlier attempts: successes are reused, and what is open stays open. A notebook
// that changed after its success is refused, or with `changed` runs again, with what follows from it.
bool resume_tasks(Invocation *invocation, const Invocation *earlier, const Index *index, bool changed, GError **error);
// Reuses the tasks whose latest attempt succeeded with all that they have now.
void reuse_unchanged(Invocation *invocation, const Plan *plan, const Sources *sources, const Index *index);
