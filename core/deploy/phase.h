// Takes many subjects through a few errands each, several at a time. A work is the work on one subject.
#pragma once

#include "deploy/lock.h"
#include "deploy/object_request.h"

typedef struct {
    void *subject;
    ObjectRequest request;
    int writes;   // the attempts at writing so far
    bool written; // one of them succeeded
    // The work is advanced as soon as its write is in doubt, before that is sent again.
    bool looks_before_resend;
} WorkItem;

typedef struct {
    Api *api;
    Lock *lock;        // NULL where nothing is written
    const char *title; // for the status: "Uploading"
    guint width;       // phase at a time; 0: as many as is useful
    // Called at the start, and whenever the work's request is done. It starts the next, or clears it to end the work.
    bool (*advance)(void *data, WorkItem *work, GError **error);
    void *data;
} DeployPhase;

// The first failure ends it all, once the writes that have left are answered. An interruption is acknowledged for that
// if there is a lock. Losing the lock ends it at once, with ERROR_CONFLICT.
bool phase_run(const DeployPhase *phase, const GPtrArray *subjects, GError **error);
