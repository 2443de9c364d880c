// Opens the record of a run: the history, and a new journal or the one that is to be resumed.
// Outside a project there is neither, and a dry run has no journal.
#pragma once

#include "run/execution.h"

bool begin_new(Execution *execution, const RunOptions *options, GError **error);
// Reads the earlier invocation into the execution's, and returns the parameters to go on with.
cJSON *begin_resumed(Execution *execution, const RunOptions *options, GError **error);
