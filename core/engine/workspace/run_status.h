// Reads a reply of runs/get: how the run and each of its steps stand.
#pragma once

#include "engine/observation.h"

// Brings the observations of the steps that were still going up to date. For each step that has ended with this reply
// and has a result or error to fetch, `task_run_ids` (one for each attempt) gets the id to fetch it by.
void run_status_read(Run *run, const cJSON *status, gint64 *task_run_ids);
// For a run that has ended: an error if it failed though none of its steps did, else NULL.
GError *run_status_unexplained_failure(const Run *run, const cJSON *status);
