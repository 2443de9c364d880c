// One at a time, such as one deploy in a folder: a lock in the workspace, on a short lease that is renewed while the
// loop turns.
#pragma once

#include "api/api.h"

#define LOCK_PREFIX "lock-" // of its files
#define LONGEST_LOCK_WAIT (15 * MINUTE)

typedef struct Lock Lock;

// Waits for other holders, and for the locks of those that died to expire. `folder` is made if need be; `exists` is a
// guess about it that saves a request. `purpose` is what messages call a holder: "deploy".
Lock *lock_take(Api *api, const char *folder, bool exists, const char *purpose, GError **error);
// Nothing may be written once this is false, and it never turns true again.
bool lock_held(Lock *lock);
// How long the workspace has lately taken over a small write.
Millis lock_write_time(const Lock *lock);
// A write may still be on its way, so the next holder has to wait for the lease to end.
void lock_leave_to_expire(Lock *lock);
// Releases the lock, unless the loop is interrupted or the workspace does not answer; then it expires.
void lock_free(Lock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lock, lock_free)
