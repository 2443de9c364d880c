// With `submit: git_source`, the code comes from git but the plan from the copies in the workspace folder.
#pragma once

#include "plan/plan.h"

// Fails if the plan, which was made from `folder`, lacks a notebook that it would have after a deploy.
bool git_source_check_plan(const Plan *plan, const Selection *selection, const Settings *settings,
                           const RunSettings *overrides, const Sources *folder, GError **error);
