// How `databricks-run cancel` tells the command that is running an invocation to stop. It holds a lock on a file that
// exists anyway, so this needs no room on the disk.
#pragma once

#include "history/history.h"

// The request lasts until the descriptor is closed.
Fd cancel_request_make(const History *history, const char *id);

// For the command that is running the invocation: interrupts its loop when there is a request.
typedef struct CancelWatch CancelWatch;
CancelWatch *cancel_watch_new(Loop *loop, const History *history, const char *id);
void cancel_watch_free(CancelWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CancelWatch, cancel_watch_free)
bool cancel_watch_has_fired(const CancelWatch *watch); // false for NULL
