// Reads a reply of runs/get: how the run and each of its steps stand.
#pragma once

#include "engine/observation.h"
#include "engine/workspace/withdraw.h"

// The reply, sorted out for one submission.
typedef struct {
    const cJSON *document;
    GHashTable *latest; // by task key: the latest attempt (cJSON) of each of the run's tasks
    GHashTable *own;    // the same, without what a repair has found there
    GHashTable *tries;  // by task key: how many attempts of its own there are
} RunStatus;

// It borrows the document.
RunStatus run_status_new(const cJSON *document, const Submission *submission);
void run_status_clear(RunStatus *status);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunStatus, run_status_clear)

// Brings the observations of the steps that were still going up to date. For each step that has ended with this reply
// and has a result or error to fetch, `task_run_ids` (one for each attempt) gets the id to fetch it by.
void run_status_read(Run *run, const RunStatus *status, const Withdrawal *withdrawal, gint64 *task_run_ids);
// For a run that has ended: an error if it failed though none of its steps did, else NULL.
GError *run_status_unexplained_failure(const Run *run, const RunStatus *status);
// Whether the saved job had another command's settings when the submission's tasks began.
bool run_status_shows_other_settings(const Run *run, const RunStatus *status);
