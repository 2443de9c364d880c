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

// The invocations (Invocation) that a command is running, or that have runs that may be going, newest first. `env` may
// be NULL. With `verify`, and if there are several, the engines are asked about the runs that nobody is following.
GPtrArray *invocations_under_way(const Pickup *pickup, const char *env, bool verify, GError **error);
