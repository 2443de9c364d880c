// What runs, in what order, and what needs what. Planning does no I/O of its own and reads no clock.
#pragma once

#include "plan/step.h"
#include "project/sources.h"
#include "settings/settings.h"

// What the user asked for. The arrays hold strings as typed, and are never NULL.
typedef struct {
    GPtrArray *notebooks, *layers;
    bool pipeline;
    GPtrArray *select, *exclude;
    bool with_upstream; // also work out what the selection needs from the rest of the project
} Selection;

// `overrides` are the flags, whose parameters decide widgets' values and are checked for misspellings.
Plan *plan_make(const Selection *selection, const Settings *settings, const RunSettings *overrides, Sources *sources,
                GError **error);

// Whether planning needs the whole folder listed. If not, Sources.names need only hold those of
// selection_candidates() that exist.
bool selection_needs_listing(const Selection *selection);
// The names that the notebooks typed may stand for, such as "bronze/load" for "./bronze/load.py". `root` may be NULL.
GPtrArray *selection_candidates(const Selection *selection, const char *root);
