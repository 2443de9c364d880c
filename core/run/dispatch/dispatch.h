// Carries out an invocation's plan: submits what the scheduler allows, retries what may be retried, and follows it all.
#pragma once

#include "run/execution.h"

// `sources` are what the steps run. The attempts say how they fared, and the execution's `problem` why the rest could
// not start. It fails only for an interruption, after cancelling what was running.
bool dispatch(Execution *execution, const RunOptions *options, const Sources *sources, GError **error);
