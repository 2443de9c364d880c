// Takes many subjects through a few requests each, several at a time.
#pragma once

#include "deploy/errand.h"
#include "deploy/lock.h"

typedef struct {
    void *subject;
    Errand errand;
    int writes;   // the attempts at writing so far
    bool written; // one of them succeeded
    // The step is advanced as soon as its write is in doubt, before that is sent again.
    bool wary;
} Step;

typedef struct {
    Api *api;
    Lock *lock;        // NULL where nothing is written
    const char *doing; // for the status: "Uploading"
    guint width;       // steps at a time; 0: as many as is useful
    // Called at the start, and whenever the step's errand is done. It starts the next, or clears it to end the step.
    bool (*advance)(void *data, Step *step, GError **error);
    void *data;
} Steps;

// The first failure ends it all, once the writes that have left are answered. An interruption is acknowledged for that
// if there is a lock. Losing the lock ends it at once, with ERROR_CONFLICT.
bool steps_run(const Steps *steps, const GPtrArray *subjects, GError **error);
