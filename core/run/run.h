// The main job: from a selection to steps that have run, and the record of it.
#pragma once

#include "run/execution.h"

// Fills in the empty invocation, however it ends. The error is the verdict (see verdict.h).
bool run_selection(const Context *context, const RunOptions *options, Invocation *invocation, GError **error);
