// Syncs a file to the disk in the background, so that a slow disk never keeps us from acting on a signal.
#pragma once

#include "base/file.h"

// Begins to sync what has been written to `path` so far. Returns a descriptor that becomes readable when that is over,
// or -1. Closing it abandons the wait.
Fd sync_start(const char *path, GError **error);
// Never blocks. Sets *done once the sync has succeeded.
bool sync_check(Fd sync, const char *path, bool *done, GError **error);
