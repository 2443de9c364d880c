// Keeps the credential that is in use out of the workspace, whichever file holds it.
#pragma once

#include "deploy/compare.h"

// ERROR_USAGE, naming the file, if something that is to be uploaded holds it.
bool refuse_leaks(const Comparison *comparison, GError **error);
