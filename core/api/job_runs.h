// Any job's run, whoever started it: listing, waiting, cancelling, and what its tasks have to say.
#pragma once

#include "api/pager.h"
#include "api/runs.h"

#define RUNS_PAGE 24 // the API's limit is less than 25

// Zero and NULL mean any.
typedef struct {
    gint64 job_id;
    bool active, completed;
    bool with_tasks; // the first hundred of each run
    const char *type;
    Millis since, until; // of the start
    Retry retry;         // for runs_list()
} RunFilter;
char *runs_list_path(const RunFilter *filter);
Pager *runs_list(Api *api, const RunFilter *filter);

// Keeps *run current until it has ended. An interruption or the timeout cancels it if `cancels`.
bool run_wait(Api *api, cJSON **run, bool cancels, Millis timeout, GError **error);
// Does not wait for it to end.
bool run_cancel(Api *api, const cJSON *run, GError **error);
// For a run that has ended: ERROR_FAILED, with the errors of its tasks, unless it succeeded.
bool run_check(Api *api, const cJSON *run, GError **error);

// The tasks of a run from a listing, which holds a hundred of them at most.
cJSON *run_all_tasks(Api *api, const cJSON *run, GError **error);
// An array that borrows the latest attempt of each task, in the run's order.
cJSON *run_tasks(const cJSON *run);
cJSON *task_output(Api *api, const cJSON *task, GError **error);
