// Runs notebooks on this machine, each in a python3 process that outlives the command.
#pragma once

#include "base/user.h"
#include "engine/engine.h"

// The settings must name a project and an environment. Each run has exactly one task.
Engine *local_engine_new(Loop *loop, User *user, const Settings *settings);
