// The engine that runs steps in a Databricks workspace.
#pragma once

#include "engine/engine.h"

// Finds the credentials, and sends nothing yet. The settings and the overrides must outlive it.
Engine *workspace_engine_new(Loop *loop, User *user, const Settings *settings, const EngineOptions *options,
                             GError **error);
// The API's `tasks` for steps (Step) whose compute has been chosen, linked by their needs.
cJSON *workspace_engine_tasks(const Engine *engine, const GPtrArray *steps);
