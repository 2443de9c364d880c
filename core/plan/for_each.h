// Makes several steps of one notebook, by the setting for_each.
#pragma once

#include "plan/analysis.h"
#include "plan/select/draft.h"

// Replaces each of the draft's `steps` that has a for_each with a candidate for every combination of its values. The
// draft owns these, and each is analysed with its own values.
bool for_each_expand(Draft *draft, GPtrArray *steps, const Analysis *analysis, GError **error);
// Fails if the for_each of one of the `selected` candidates is wrong, or has a key that is also a --param or
// that its notebook does not read.
bool for_each_check(const GPtrArray *selected, const Analysis *analysis, GError **error);
