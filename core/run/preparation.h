// From settings and a selection to an engine and its tasks.
#pragma once

#include "engine/engine.h"
#include "run/options.h"

// The engine that the settings name. Both arguments must outlive it.
Engine *engine_new(const Context *context, const RunOptions *options, GError **error);
// Checks all that can be checked of the options and settings before any request, and fills in `jobs`.
bool options_resolve(RunOptions *options, const Settings *settings, GError **error);
// Plans, and gives the invocation its tasks. *sources is borrowed from the engine.
Plan *plan_tasks(const Context *context, const RunOptions *options, Engine *engine, Invocation *invocation,
                 Sources **sources, GError **error);
// Refuses what a single run can't honour.
bool check_single_run(const RunOptions *options, const GPtrArray *tasks, GError **error);
// Refuses to split up a single run that is being resumed and may exist: its token stands for all of its notebooks.
bool check_separate_runs(const GPtrArray *tasks, GError **error);
