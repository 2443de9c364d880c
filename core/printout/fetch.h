// Gets a task's printout from the workspace. It never fails: what can't be had becomes the printout's note.
#pragma once

#include "api/api.h"
#include "api/task_run.h"

typedef struct PrintoutFetch PrintoutFetch;

typedef struct {
    bool has_just_ended; // so results that lag behind are worth a moment's wait
    Millis patience;     // for each request; 0 leaves it to the usual rules
} FetchOptions;

// It borrows the Api.
PrintoutFetch *printout_fetch_new(Api *api, const TaskRun *task, FetchOptions options);
void printout_fetch_free(PrintoutFetch *fetch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PrintoutFetch, printout_fetch_free)
// The printout, with the login's secrets hidden, once it is there; until then NULL. It does not block.
cJSON *printout_fetch_advance(PrintoutFetch *fetch);
// Whether a request went unanswered, as the next may too.
bool printout_fetch_was_unanswered(const PrintoutFetch *fetch);

// Waits for it. Only an interruption fails it.
cJSON *printout_get(Api *api, const TaskRun *task, GError **error);
