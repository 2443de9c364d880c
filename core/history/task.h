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
    char *barrier; // why it keeps its place under -j
    char *parameters_digest, *source_digest;
    Millis usual; // how long it took lately, or 0

    // The rest describes the latest attempt. Moments are since the epoch.
    Status status;
    gint64 attempts, run_id;
    char *token; // kept for as long as a run with it may exist whose end we have not seen
    char *url;
    char *ran_source, *ran_files;     // the digests when it was submitted
    Millis submitted_at, finished_at; // by our clock
    Millis started_at, duration;      // by the engine's; started_at is 0 while it waits
    char *result, *error, *trace, *hint;
    char *output;    // what the notebook printed, where the engine can tell
    char *waiting;   // what it is waiting for, in the engine's words
    bool collecting; // it has its verdict, and its result or error is on the way
} Task;

typedef enum {
    RUN_SENDING, // the engine may or may not have it, or has not been heard from yet
    RUN_ACTIVE,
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
    bool inherited; // an earlier process may have sent it
    bool may_send;  // if not, the engine only looks for it
    Status stop;    // STATUS_CANCELED or STATUS_TIMED_OUT once it is to be ended, else STATUS_PLANNED
    GError *error;  // why it never started, or why its fate is unknown
    void *engine_data;
} Run;

Task *task_new(const char *name, const char *path, guint index);
void task_free(Task *task);
// Forgets the outcome of the latest attempt.
void task_reset(Task *task);
// The latest attempt, as the journal keeps it. Reading fails if there is no valid status.
cJSON *task_write_attempt(const Task *task);
bool task_read_attempt(Task *task, const cJSON *attempt);
// Tells parameters apart without revealing them; NULL is the same as none.
char *parameters_digest(const cJSON *parameters);

// A fresh token is made if `token` is NULL.
Run *run_new(const char *token);
void run_free(Run *run);
// The runs (Run) that the tasks were last known to be in, not to be sent.
GPtrArray *runs_left_open(const GPtrArray *tasks);
// Gives every task that is still under way that status, and closes the run. It takes `error`, which may be NULL.
void run_close(Run *run, Status status, GError *error);

const char *status_name(Status status);
bool status_from_name(const char *name, Status *status);
bool status_is_success(Status status);
bool status_is_failure(Status status);
// It may be running, for all we know.
bool status_is_open(Status status);
