// A file in the workspace that says "I am still here". Its holder rewrites it while the loop turns, and may act for a
// while after each write that has arrived. Others take the holder for gone once the file has stopped changing.
#pragma once

#include "api/workspace.h"

typedef struct Lease Lease;

// The file is in `folder`, and its name starts with `prefix`. `text` gives its content for each write. Nothing is
// written yet.
Lease *lease_new(Api *api, const char *folder, const char *prefix, char *(*text)(void *data), void *data);
// The file stays, and expires.
void lease_free(Lease *lease);

// Begins it, or begins it anew under another name after it has lapsed. The file of the earlier name stays.
void lease_start(Lease *lease);
// lease_start(), and waits until it is held. If `makes_folder`, a missing folder is made; else that is ERROR_NOT_FOUND.
bool lease_take(Lease *lease, bool makes_folder, GError **error);
// Once this is false, it turns true again only after lease_start().
bool lease_held(Lease *lease);
bool lease_is_starting(const Lease *lease);
// Why the latest start that has come to an end failed, or NULL.
const GError *lease_failure(const Lease *lease);
// The file's name; NULL before the first start, and after lease_withdraw().
const char *lease_name(const Lease *lease);
// Whether a file is or was this lease's.
bool lease_owns(const Lease *lease, const char *name);
// How long the workspace has lately taken over a small write.
Millis lease_write_time(const Lease *lease);

// Renews it now, because its text has changed.
void lease_rewrite(Lease *lease);
// Waits until that has arrived. It is ERROR_CONFLICT if the lease lapses first.
bool lease_wait_for_rewrite(Lease *lease, GError **error);

// Has a file of the folder deleted, without waiting.
void lease_discard(Lease *lease, const char *name);
// Stops renewing, and deletes the file. One that stays behind only costs others a wait, so this neither fails nor
// takes long. Says whether it is gone.
bool lease_withdraw(Lease *lease);
// Stops renewing, after one last write if it is held.
void lease_leave(Lease *lease);

// What can be told of someone else's lease.
typedef enum {
    LEASE_UNPROVEN, // it is too early to say
    LEASE_RENEWED,  // it has changed while we were watching
    LEASE_EXPIRED,
} LeaseSign;

typedef struct LeaseWatch LeaseWatch;
LeaseWatch *lease_watch_new(Api *api);
void lease_watch_free(LeaseWatch *watch);
// `file` is from a listing that was asked for at the time `asked`.
LeaseSign lease_watch_judge(LeaseWatch *watch, const Object *file, Millis asked);
// For how long the lease in the file of that name must be unchanged to have expired.
Millis lease_expires_after(const char *name);
