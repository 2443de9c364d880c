// Job runs and their tasks: reading a state, fetching an output, and following one.
#pragma once

#include "api/follow.h"

// These take a run or one of its tasks, and read `state` or, without it, `status`.
bool run_has_ended(const cJSON *run);
// QUEUED, PENDING, RUNNING, ...; once it has ended, SUCCESS, FAILED, TIMEDOUT, CANCELED or whatever else it reports.
const char *run_state(const cJSON *run);
bool run_succeeded(const cJSON *run);
const char *run_message(const cJSON *run); // may be NULL
// What to do about the way it ended, if that is known; else NULL.
const char *run_hint(const cJSON *run, const char *error);

// The latest attempt (cJSON, borrowed) of each task, by task key.
GHashTable *run_latest_tasks(const cJSON *run);
// The API's path for a run's status.
char *run_path(gint64 run_id);
// Takes a task's run id: its parent's is refused. The verdict doesn't depend on it, so it is soon given up.
Call *run_start_output(Api *api, gint64 task_run_id);

// The Work that follows and cancels a run, with the storage behind it.
typedef struct {
    Work work;
    char *path;
    cJSON *body;
} RunWork;
void run_work_init(RunWork *run_work, gint64 run_id);
void run_work_clear(RunWork *run_work);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunWork, run_work_clear)
