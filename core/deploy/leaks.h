// Keeps secrets out of the workspace.
#pragma once

#include "deploy/compare.h"

// ERROR_USAGE, naming the file, if something that is to be uploaded holds the credential that is in use.
bool refuse_leaks(const Comparison *comparison, GError **error);
// ERROR_USAGE, naming them, if files that git ignores are deployed already. Only the user knows whether they are
// secrets to be removed, or something that the notebooks need.
bool refuse_deployed_ignored(const Comparison *comparison, GError **error);
