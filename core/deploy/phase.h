// One phase of a deploy, such as comparing or uploading. It takes many subjects through a few requests each, several
// subjects at a time.
#pragma once

#include "deploy/leases/lock.h"
#include "deploy/object_request.h"

// The work on one subject.
typedef struct {
    void *subject;
    ObjectRequest request;
    int writes;   // the attempts at writing so far
    bool written; // one of them succeeded
    // The item is advanced as soon as its write is in doubt, so that it can look at the object instead of resending.
    bool looks_before_resend;
} WorkItem;

// Called at the start, and whenever the item's request is done. It starts the next request, or clears it to end the
// item.
typedef bool (*AdvanceWork)(void *data, WorkItem *work, GError **error);

// Enough to use up the import limit, and few enough to leave a connection free for renewing the lock.
#define FULL_WIDTH 22

typedef struct {
    Api *api;
    Lock *lock;        // NULL where nothing is written
    const char *title; // for the status: "Uploading"
    guint width;       // subjects at a time
    AdvanceWork advance;
    void *data;
} DeployPhase;

// The first failure ends it all, once the writes that have left are answered. An interruption is acknowledged for that
// if there is a lock. Losing the lock ends it at once, with ERROR_CONFLICT.
bool phase_run(const DeployPhase *phase, const GPtrArray *subjects, GError **error);
