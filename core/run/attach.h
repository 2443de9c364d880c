// Picks up an invocation from another command, to follow it to its end or to cancel it. Nothing is submitted.
#pragma once

#include "run/execution.h"

// The context's settings need only be the project's: the invocation's environment is loaded for it.
// Of the options, only `profile` and `role` count.
typedef struct {
    const Context *context;
    const RunOptions *options;
    History *history;
} Pickup;

// Both fill in the empty invocation.
bool invocation_attach(const Pickup *pickup, const char *id, Invocation *invocation, GError **error);
// It succeeds once nothing of the invocation can be running.
bool invocation_cancel(const Pickup *pickup, const char *id, Invocation *invocation, GError **error);

// Sets *api to the workspace that the invocation ran on; it stays NULL for the local engine.
bool invocation_connect(const Pickup *pickup, const Invocation *invocation, Api **api, GError **error);

// Only sends the cancels, as far as it can, and only if no command is running the invocation.
void invocation_send_cancels(const Pickup *pickup, const char *id);

// The invocations (Invocation) that a command is running, or that have runs that may be going, newest first. `env` may
// be NULL.
GPtrArray *invocations_under_way(const Pickup *pickup, const char *env, GError **error);
// Asks the engines about the runs that nobody is following, records the answers, and removes what has ended.
bool invocations_drop_ended(const Pickup *pickup, GPtrArray *under_way, GError **error);
