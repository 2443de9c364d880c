// What runs, in what order, and what needs what. Planning does no I/O of its own and reads no clock.
#pragma once

#include "plan/select/selection.h"
#include "plan/step.h"
#include "project/sources.h"
#include "settings/settings.h"

// The plan has at least one step. `overrides` are the flags, whose parameters decide widgets' values and are checked
// for misspellings.
Plan *plan_make(const Selection *selection, const Settings *settings, const RunSettings *overrides, Sources *sources,
                GError **error);
