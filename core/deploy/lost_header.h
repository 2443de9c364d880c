// Stops a deploy that would remove a notebook only because its header is no longer its first line.
#pragma once

#include "deploy/compare.h"

// ERROR_USAGE, naming the files. The actions must have been decided.
bool refuse_lost_headers(const Comparison *comparison, GError **error);
