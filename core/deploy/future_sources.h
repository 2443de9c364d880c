// The workspace folder as a deploy will leave it, so that a run can be planned before anything is written.
#pragma once

#include "deploy/compare.h"
#include "project/sources.h"

// As deploy_sources() describes. The comparison's actions must have been decided.
Sources *future_sources_new(const Comparison *comparison, const char *deploy_id, Sources *workspace);
// After deploy_apply(), gives such sources what only the workspace could tell: their stamps and `files`.
void future_sources_update(Sources *sources);
