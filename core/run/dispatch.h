// Carries out an invocation's tasks on an engine: it starts, follows, retries and stops runs, and records each step.
#pragma once

#include "engine/engine.h"
#include "history/journal.h"
#include "run/options.h"

// What to do, beyond following the runs that the invocation has open.
typedef enum {
    RUNNER_RUN,    // start the rest too; an interruption cancels
    RUNNER_PEEK,   // only until each has been heard from once, and without events
    RUNNER_ATTACH, // to their end; an interruption leaves them running
    RUNNER_CANCEL,
} RunnerMode;

typedef struct {
    RunnerMode mode;
    bool keep_going, single_run, no_wait;
    const char *files; // the digest of the plain files, for the record
} RunnerOptions;

// The tasks say how the notebooks fared. It fails only for what they can't say: an interruption, or a reason for which
// nothing ran or the rest could not start.
bool runner_run(const Context *context, Engine *engine, Invocation *invocation, Journal *journal,
                const RunnerOptions *options, GError **error);
