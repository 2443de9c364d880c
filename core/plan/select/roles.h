// Tells the steps of a pipeline from its other notebooks: a helper, which others include with %run; a master, which
// runs the steps; and a teardown, which removes their work.
#pragma once

#include "plan/analysis.h"
#include "plan/select/draft.h"

// Appends each candidate of the draft, which has been read, to `steps` or to `others`, and records in the draft why the
// others are left out. If leaving one out might lose work, it goes to `steps` instead, with an `unclear_role`.
void roles_find_steps(Draft *draft, const Analysis *analysis, GPtrArray *steps, GPtrArray *others);
