// Keeps a step from starting while it is under way elsewhere with the same parameters. The error is ERROR_DUPLICATE.
#pragma once

#include "run/execution.h"

// Against the project's other live commands, by their plans. To be sure, hold the history's lock from before this
// until the invocation's own plan is written.
bool refuse_steps_of_live_commands(const Execution *execution, GError **error);
// Against runs that have outlived their command. The engine is asked whether they are still going.
bool refuse_steps_left_running(const Execution *execution, GError **error);
