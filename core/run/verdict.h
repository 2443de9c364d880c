// The one place that decides how an invocation has ended, and so its exit code. It does no I/O.
#pragma once

#include "history/invocation.h"

// What the command knows beyond the invocation's attempts.
typedef struct {
    const GError *cause; // what stopped it early, or NULL
    bool has_run;        // it has started or followed something that may have run
    bool resume_stopped_before_plan;
    bool cancel_was_requested; // its interruption came from `databricks-run cancel`
    bool dry_run, no_wait;
} Circumstances;

// NULL for a success. That takes a success of every step, except after --dry-run and --no-wait.
GError *verdict_of(const Invocation *invocation, const Circumstances *circumstances);
// The status that goes with a verdict.
Status verdict_status(const Invocation *invocation, const GError *verdict);
// "this may still be running: ...", or NULL if nothing may be.
char *verdict_describe_open(const Invocation *invocation);
