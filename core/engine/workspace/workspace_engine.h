// The engine that runs notebooks in a Databricks workspace.
#pragma once

#include "engine/engine.h"
#include "run/options.h"

// Finds the credentials, and sends nothing yet. Both arguments must outlive it.
Engine *workspace_engine_new(const Context *context, const RunOptions *options, GError **error);
