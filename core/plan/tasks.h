// Makes the steps that were planned from a folder into tasks of the Jobs API, by the settings and the flags.
#pragma once

#include "plan/step.h"

// Fills in each step's path and, for the selected ones, all that says how they run. `root` is that of the Sources.
bool plan_add_tasks(Plan *plan, const Settings *settings, const RunSettings *overrides, const char *root,
                    GError **error);
