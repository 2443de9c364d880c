// Takes many subjects through a few errands each, several at a time. A chore is the work on one subject.
#pragma once

#include "deploy/errand.h"
#include "deploy/lock.h"

typedef struct {
    void *subject;
    Errand errand;
    int writes;   // the attempts at writing so far
    bool written; // one of them succeeded
    // The chore is advanced as soon as its write is in doubt, before that is sent again.
    bool wary;
} Chore;

typedef struct {
    Api *api;
    Lock *lock;        // NULL where nothing is written
    const char *doing; // for the status: "Uploading"
    guint width;       // chores at a time; 0: as many as is useful
    // Called at the start, and whenever the chore's errand is done. It starts the next, or clears it to end the chore.
    bool (*advance)(void *data, Chore *chore, GError **error);
    void *data;
} Chores;

// The first failure ends it all, once the writes that have left are answered. An interruption is acknowledged for that
// if there is a lock. Losing the lock ends it at once, with ERROR_CONFLICT.
bool chores_run(const Chores *chores, const GPtrArray *subjects, GError **error);
