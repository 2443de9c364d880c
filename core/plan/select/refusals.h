// The errors for a plan that can't be settled without asking the user, each with the settings to paste.
#pragma once

#include "plan/select/draft.h"

// Fails if a selected candidate's role is unclear, if any candidate's order is unknown, or if none is selected.
// `overlay` is the file to paste into. The order that is offered is that of the candidates.
bool refusals_check(const GPtrArray *candidates, const Draft *draft, const ProjectNames *project, const Rules *rules,
                    const char *overlay, GError **error);
// Whether the error is one of those that have settings to paste. It may be NULL.
bool refusal_offers_settings(const GError *error);
