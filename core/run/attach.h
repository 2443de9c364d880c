// Picking up an invocation from another command: following it to its end, or cancelling it.
#pragma once

#include "history/history.h"
#include "run/options.h"

// The id itself, or if it is NULL the latest invocation's.
char *recovery_find(History *history, const char *id, GError **error);
// Both fill in the empty invocation, and submit nothing. The context's settings must be those of its environment.
bool recovery_attach(const Context *context, const RunOptions *options, History *history, const char *id,
                     Invocation *invocation, GError **error);
bool recovery_cancel(const Context *context, const RunOptions *options, History *history, const char *id,
                     Invocation *invocation, GError **error);

// For the command that is running an invocation: interrupts its loop when recovery_cancel() asks for that.
typedef struct CancelWatch CancelWatch;
CancelWatch *cancel_watch_new(Loop *loop, const History *history, const char *id);
bool cancel_watch_fired(const CancelWatch *watch); // false for NULL
void cancel_watch_free(CancelWatch *watch);
