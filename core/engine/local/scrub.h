// Takes secrets out of what a notebook has left in the folder of its run.
#pragma once

#include "engine/local/process.h"

// For a process that has ended. Its outcome can still be collected afterwards. `secrets` holds char *.
bool scrub_run(const Process *process, const GPtrArray *secrets, GError **error);
