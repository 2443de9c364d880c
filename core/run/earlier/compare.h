// Compares a plan with the project's history: which steps need not run, and whether a resume may go on.
#pragma once

#include "run/execution.h"

// Gives the invocation the plan, with the steps that need not run as reused. It takes the plan in any case.
bool compare_with_history(Execution *execution, const ReuseOptions *options, Plan *plan, const Sources *sources,
                          GError **error);
