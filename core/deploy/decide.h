// The rules for what a deploy does with each name. They do no I/O.
#pragma once

#include "deploy/compare.h"

// Sets each entry's action and conflict, and brings its record in line with what was seen. It fails where not even
// --force could go on.
bool decide_actions(Comparison *comparison, GError **error);
// ERROR_REFUSED, naming them, if there are things that only --force may replace.
bool refuse_conflicts(const Comparison *comparison, GError **error);
// The start of a sentence of advice. `diff` is only for a project's folder.
char *how_to_see_an_edit(const Comparison *comparison);
