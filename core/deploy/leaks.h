// Keeps the credential that is in use out of the workspace, whichever file holds it.
#pragma once

#include "deploy/survey.h"

// ERROR_USAGE, naming the file, if something that is to be uploaded holds it.
bool refuse_leaks(const Survey *survey, GError **error);
