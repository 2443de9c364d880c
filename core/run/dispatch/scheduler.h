// Decides which steps may start next. It does no I/O and reads no clock.
#pragma once

#include "history/invocation.h"

typedef struct Scheduler Scheduler;

// It starts from the invocation's attempts: those that have succeeded are passed over, and those that are open count as
// running. With one job the order is the plan's; with more, the longest remaining path goes first. A backfill's
// value begins only when nothing more can happen for the one before it.
//
// Without `keep_going` nothing starts after a failure, except that a declared job finishes its value, as on the server.
Scheduler *scheduler_new(const Invocation *invocation, guint jobs, bool keep_going);
void scheduler_free(Scheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scheduler, scheduler_free)

// The step to start now, if there is one and fewer than `jobs` are running; else NULL.
const Step *scheduler_next(Scheduler *scheduler);

// Limits on the steps that are sent together.
typedef struct {
    guint most;
    GHashTable *among; // a set of steps to choose from, or NULL for all
    bool one_round;    // all must be for the same value of a backfill
} StepChoice;
// The steps (Step, in plan order) to send together now: those that wait for nothing but each other.
GPtrArray *scheduler_next_together(Scheduler *scheduler, const StepChoice *choice);

// A step that was running is to be started again, once what it needs has succeeded.
void scheduler_put_back(Scheduler *scheduler, const Step *step);
// A step that was running has its final status. Saying so again does nothing.
void scheduler_settle(Scheduler *scheduler, const Step *step, Status status);
// Nothing more is to start.
void scheduler_halt(Scheduler *scheduler);
bool scheduler_is_halted(const Scheduler *scheduler);

// For each node of the plan's graph, the cost of the longest path from its start to the end.
Millis *remaining_paths(const Invocation *invocation, Millis (*cost)(const Attempt *attempt));
