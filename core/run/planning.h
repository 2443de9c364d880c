// From the options to a plan: of a folder's notebooks or of a declared job, once or for each value of a backfill.
#pragma once

#include "run/checkout.h"

// `checkout` is NULL for a folder. The plan's warnings are shown.
Plan *planning_make_plan(const Context *context, const RunOptions *options, const Checkout *checkout, Sources *sources,
                         GError **error);

// These only plan, as for `graph`, and give the empty invocation that plan. They change nothing.

// For a folder. It returns the engine.
Engine *plan_selection(const Context *context, RunOptions *options, Invocation *invocation, GError **error);
// For a declared job. Without an `api`, what only a workspace could resolve is left as written.
bool plan_declared_job(const Context *context, RunOptions *options, Api *api, Invocation *invocation, GError **error);
