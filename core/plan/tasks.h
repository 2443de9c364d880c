// Makes the steps that were planned from a folder into tasks of the Jobs API, by the settings and the flags.
#pragma once

#include "plan/analysis.h"

// Fills in the path of each candidate's step and, for the selected ones, all that says how they run. `root` is that of
// the Sources.
bool plan_add_tasks(Plan *plan, const GPtrArray *candidates, const Analysis *analysis, const char *root,
                    GError **error);
