// Tracks one submission: it has the engine send or find its run, and turns what the engine saw into the state of the
// attempts and into lines of the journal.
#pragma once

#include "run/execution.h"

typedef struct {
    Submission *submission;
    Sending sending;
    gint64 journal_mark;   // the submission is sent once the journal is on the disk up to here
    Run *run;              // NULL until then
    Status stop;           // as in Run
    bool stops_at_failure; // likewise
    bool is_finished;      // there is nothing more to learn
    bool is_announced;
    bool *is_complete; // by attempt: its last status and its output have been taken
} Tracker;

// What one call of tracker_advance() has brought.
typedef struct {
    bool has_started;     // the run is known to exist
    GPtrArray *ended;     // Attempt: those that are no longer submitted
    GPtrArray *completed; // Attempt: those that have their output too
} Changes;
Changes changes_new(void);
void changes_clear(Changes *changes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Changes, changes_clear)

// The submission must be in the journal already.
Tracker *tracker_new(Execution *execution, Submission *submission, Sending sending);
// The run itself goes on.
void tracker_free(Execution *execution, Tracker *tracker);
// Does what is due, without blocking.
void tracker_advance(Execution *execution, Tracker *tracker, Changes *changes);
// Stops waiting for the end of a run that was told to stop. The next advance makes its attempts unknown.
void tracker_give_up(Tracker *tracker);
// Whether a result or an error is still on its way.
bool tracker_is_collecting(const Tracker *tracker);
