// Lists as much of the workspace folder as a run needs. A run of some layers does not wait for a vast folder beside
// them, and does not fail for one that it may not look into.
#pragma once

#include "api/workspace.h"
#include "plan/plan.h"

// Object, by its name in a deploy. `sources` only say where the folder is. `rules` may be NULL unless `selection` has
// layers. *is_whole tells whether it has all that we may see. Without `wants_whole`, that is so only for a small
// folder.
GHashTable *listing_for(Api *api, const Sources *sources, const Selection *selection, const Rules *rules,
                        bool wants_whole, bool *is_whole, GError **error);
// Adds the rest to a listing that is not whole.
bool listing_complete(Api *api, const Sources *sources, GHashTable *listing, GError **error);
