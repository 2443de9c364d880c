// For a run of a part of the pipeline: the rest of it, which does not run, but which the selected steps may need.
#pragma once

#include "plan/select/draft.h"

// Removes the groups after the last one that holds a `selected` candidate's notebook, since those need not be read.
void upstream_trim(Draft *pipeline, const GPtrArray *selected);
// The `selected` candidates in their order, with the others of the numbered `pipeline` around them. A candidate whose
// order is unknown is put last if it is selected and first if it is not, so that no need is missed.
GPtrArray *upstream_merge(const GPtrArray *selected, const GPtrArray *pipeline);
