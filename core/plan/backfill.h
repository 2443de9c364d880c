// Backfills: the same selection once for each value of a parameter, as one plan.
#pragma once

#include "plan/step.h"
#include "project/sources.h"
#include "settings/backfill_values.h"
#include "settings/settings.h"

// Makes the plan for one set of flags.
typedef struct {
    Plan *(*plan)(const void *data, const RunSettings *overrides, Sources *sources, GError **error);
    const void *data;
} RoundPlanner;

// A round of steps for each value. Each is analysed with its own value.
Plan *backfill_plan(const Backfill *backfill, const RoundPlanner *planner, const RunSettings *overrides,
                    Sources *sources, GError **error);
// Fails, because no selected step reads the key of --each. `names` (char *) are the parameters that they do read.
bool backfill_refuse_unread(const char *key, const GPtrArray *names, GError **error);
