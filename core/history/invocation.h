// One use of the run command, with any resumptions: what was asked for, and how each notebook fared.
#pragma once

#include "history/task.h"

typedef struct {
    char *id, *env, *profile;
    char *place;       // the engine's
    char *selection;   // a digest that is the same for the same command
    char *scope;       // the layers, "pipeline" or the notebooks
    cJSON *parameters; // from the command line
    Millis started_at, planned_at, duration;
    // How far the record was ahead of the clock, which is added so that later work never seems to be earlier.
    Millis lead;
    // It began while its predecessor might still have been running, and replaces that one only once it has a plan.
    bool defers;

    GPtrArray *tasks; // Task, in plan order; empty until it has a plan
    cJSON *left_out;  // [{name, reason}]
    GPtrArray *notes; // char *: what the planner has to say about the order
    cJSON *compute, *deploy;
    int jobs;

    Status status; // STATUS_SUBMITTED until it has ended, and after --no-wait
    char *error;
} Invocation;

Invocation *invocation_new(void);
void invocation_free(Invocation *invocation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Invocation, invocation_free)

// The moment to record, since the epoch.
Millis invocation_now(const Invocation *invocation);
guint invocation_count(const Invocation *invocation, bool (*counts)(Status status));
// The tasks by name.
GHashTable *invocation_index(const Invocation *invocation);
// Success if every notebook succeeded; else ERROR_UNKNOWN if one may still be running, else ERROR_FAILED.
bool invocation_verdict(const Invocation *invocation, GError **error);
// Records how it ended, and marks what never started as skipped.
void invocation_end(Invocation *invocation, const GError *error);
// For ops.log: "bronze: 3 notebooks (1 ok, 1 fail)".
char *invocation_summary(const Invocation *invocation);
// The document that --json prints.
cJSON *invocation_describe(const Invocation *invocation);
