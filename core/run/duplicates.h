// Keeps a notebook from starting while this project has it under way with the same parameters.
#pragma once

#include "engine/engine.h"
#include "history/history.h"
#include "run/options.h"

// For runs that outlived their command: asks the engine whether they are still going.
bool guard_against_orphans(const Context *context, Engine *engine, const History *history, const Invocation *invocation,
                           GError **error);
// For the other live commands. The history's lock must be held until the invocation's plan is written.
bool guard_against_neighbours(const History *history, const Invocation *invocation, GError **error);
