// Runs notebooks on this machine, each in a python3 process that outlives the command.
#pragma once

#include "engine/engine.h"

// The settings must name a project and an environment. Each submission must have exactly one attempt.
Engine *local_engine_new(Loop *loop, User *user, const Settings *settings, const EngineOptions *options);
