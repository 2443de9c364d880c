// Backfills: the same selection once for each value of a parameter, as one plan.
#pragma once

#include "plan/plan.h"
#include "settings/backfill_values.h"

// As plan_make(), with a round of steps for each value. Each is analysed with its own value.
Plan *backfill_plan(const Backfill *backfill, const Selection *selection, const Settings *settings,
                    const RunSettings *overrides, Sources *sources, GError **error);
