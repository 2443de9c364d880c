// A notebook's part in an invocation, and the runs that carry it out.
#pragma once

#include "settings/settings.h"

typedef enum {
    STATUS_PLANNED,
    STATUS_SUBMITTED,
    STATUS_SUCCEEDED,
    STATUS_FAILED,
    STATUS_TIMED_OUT,
    STATUS_CANCELED,
    STATUS_SKIPPED,
    STATUS_REUSED,
    STATUS_UNKNOWN,
} Status;

typedef struct {
    char *name;
    char *path;       // in the workspace
    guint index;      // in the plan
    GPtrArray *needs; // Task: earlier ones
    RunSettings settings;
    char *parameters_digest, *source_digest;
    Millis usual; // how long it took lately, or 0

    Status status;
    int attempts;
    gint64 run_id;
    char *url;
    Millis started_at, duration; // of the latest attempt; started_at is since the epoch, and 0 while it waits
    char *result, *error, *trace, *hint;
    char *output; // what the notebook printed, where the engine can tell
} Task;

typedef enum {
    RUN_SENDING, // the engine may or may not have it
    RUN_ACTIVE,
    RUN_ENDED, // every task has its verdict; results and errors are still on their way
    RUN_CLOSED,
} RunState;

// One submission: a single notebook or, with --single-run, all of them.
typedef struct {
    char *token;         // makes sending it again harmless
    GPtrArray *tasks;    // Task, borrowed
    Millis submitted_at; // since the epoch
    gint64 id;           // 0 until it is known
    char *url;
    RunState state;
    bool may_send; // if not, the engine only looks for it
    Status stop;   // STATUS_CANCELED or STATUS_TIMED_OUT once it is to be ended, else STATUS_PLANNED
    GError *error; // why it never started, or why its fate is unknown
    void *engine_data;
} Run;

Task *task_new(const char *name, const char *path, guint index);
void task_free(Task *task);
// Forgets the outcome of the latest attempt.
void task_reset(Task *task);

// A fresh token is made if `token` is NULL.
Run *run_new(const char *token);
void run_free(Run *run);
// Gives every task that is still under way that status, and closes the run. It takes `error`, which may be NULL.
void run_close(Run *run, Status status, GError *error);

const char *status_name(Status status);
bool status_from_name(const char *name, Status *status);
bool status_is_success(Status status);
bool status_is_failure(Status status);
