// Makes the steps that were planned from a folder into tasks of the Jobs API, by the settings and the flags.
#pragma once

#include "plan/analysis.h"

// Fills in the path of each candidate's step and, for the selected ones, all that says how they run. `root` is that of
// the Sources.
bool plan_add_tasks(Plan *plan, const GPtrArray *candidates, const Analysis *analysis, const char *root,
                    GError **error);

// The fields of a task or a run that concern compute, limits or who is told, and so can't change a result.
#define WITHOUT_EFFECT_ON_RESULTS \
    "access_control_list budget_policy_id description disable_auto_optimization duration_target email_notifications " \
    "health min_retry_interval_millis notification_settings performance_target queue retry_on_timeout run_name tags " \
    "timeout_seconds usage_policy_id webhook_notifications"
