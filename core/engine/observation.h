// What an engine has seen of a submission.
#pragma once

#include "history/invocation.h"

// What was seen of one attempt.
typedef struct {
    Outcome outcome;
    Output output;
    char *waiting;         // what it is waiting for, in the engine's words
    bool output_is_coming; // it has ended, and its result or error is still being fetched
} Observation;

typedef enum {
    RUN_UNSEEN, // it is being sent or looked for
    RUN_ACTIVE,
    // In the rest there is nothing more to poll.
    RUN_ENDED,       // every observation is final; an error says that the run failed though none of its steps did
    RUN_REFUSED,     // it was certainly never started
    RUN_NOT_ALLOWED, // likewise, and no other submission of its kind would be either
    RUN_MISSING,     // it may have been sent, but there is no trace of it
    RUN_LOST,        // it is out of reach, and may still be going
} RunState;

typedef struct {
    const Submission *submission;
    // Set by the caller: STATUS_CANCELED or STATUS_TIMED_OUT once the run is to be ended, else STATUS_PLANNED. The
    // attempts that are ended so get that status.
    Status stop;
    bool stops_at_failure; // likewise: after a failure, its steps that are still waiting are not to start

    RunState state;
    GError *error; // the reason for a state after RUN_ACTIVE
    gint64 id;
    char *url;
    Millis began;           // when its timeout began to count, on the loop's clock; 0 until it has left the queue
    Millis seen_at;         // when it was last seen to be active
    bool stop_was_heard;    // the request to end it has been answered
    bool stop_is_throttled; // the engine is there, but has that request wait its turn
    Observation *steps;     // one for each of the submission's attempts
} Run;

// For the engines, whose own runs start with a Run.
void run_init(Run *run, const Submission *submission);
void run_clear(Run *run);
// Gives the run its last state. It takes `error`, which may be NULL.
void run_finish(Run *run, RunState state, GError *error);
bool run_is_finished(const Run *run);
