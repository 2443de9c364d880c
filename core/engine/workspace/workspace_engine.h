// The engine that runs steps in a Databricks workspace.
#pragma once

#include "engine/engine.h"

// Finds the credentials, and sends nothing yet. The settings and the overrides must outlive it.
Engine *workspace_engine_new(Loop *loop, User *user, const Settings *settings, const EngineOptions *options,
                             GError **error);
// The settings of a saved job that runs a plan whose compute has been chosen, without its name.
cJSON *workspace_engine_describe_job(const Engine *engine, const Plan *plan);
