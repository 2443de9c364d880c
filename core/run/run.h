// The main job: from a selection to notebooks that have run, and the record of it.
#pragma once

#include "run/options.h"

// Fills in the empty invocation, however it ends. Succeeds only if every selected notebook did, or for a dry run or
// --no-wait if all went as asked.
bool invoke(const Context *context, const RunOptions *options, Invocation *invocation, GError **error);
