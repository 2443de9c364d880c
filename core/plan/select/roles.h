// Tells the steps of a pipeline from its %run helpers, masters and teardowns.
#pragma once

#include "plan/analysis.h"
#include "plan/select/draft.h"

// The vertices of the lineup that are steps. The others are added to its `left_out`, unless that might lose work: then
// they stay, with an Entry.doubt. `vertices` has one for each entry.
GPtrArray *roles_keep_steps(Lineup *lineup, const GPtrArray *vertices, Reader *reader);
