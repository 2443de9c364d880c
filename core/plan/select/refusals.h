// The errors for a plan that can't be settled without asking, each with the lines to paste.
#pragma once

#include "plan/candidate.h"
#include "plan/select/draft.h"

// Fails if a vertex is unplaced, a selected one is in doubt, or none is selected. `overlay` is the file to paste into.
bool doubts_check(const GPtrArray *vertices, const Lineup *lineup, const Listing *listing, const Rules *rules,
                  const char *overlay, GError **error);
