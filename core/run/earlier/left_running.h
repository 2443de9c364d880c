// Runs that have outlived their command, after --no-wait or a crash. Nobody has recorded how they ended until we ask.
#pragma once

#include "run/execution.h"

// Asks the engine about the open runs of another invocation, and tells its journal what has become of
// them. Sets *other to that invocation, or to NULL if its journal is gone. Only an interruption is an error.
bool left_running_look_up(const Execution *execution, const char *id, Invocation **other, GError **error);
// The same for every invocation that has left something running in this one's environment. The index is told too.
bool left_running_look_up_all(const Execution *execution, GError **error);
