// Invocations that a command on another machine began, and that we know from the record in the workspace.
#pragma once

#include "run/execution.h"

// Brings the history up to date with the latest `most` records of the deployed folder `root`, and with that of `id`,
// which may be NULL. It also learns which invocations have a command elsewhere.
bool elsewhere_fetch(Api *api, const char *root, History *history, guint most, const char *id, GError **error);

// Waits until no command elsewhere is running the invocation, and fetches its record. With `cancel`, such a command is
// told to stop, and is ERROR_CONFLICT if it does not. Otherwise `glance` is called each time the journal has grown.
bool elsewhere_wait(Api *api, const Invocation *invocation, History *history, bool cancel, void (*glance)(void *data),
                    void *data, GError **error);

// A command that was killed may have started runs that its record lacks. This adds them to the invocation.
bool elsewhere_add_unrecorded_runs(Execution *execution, GError **error);
