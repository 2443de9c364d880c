// Repairing a run of our saved job: running some of its tasks again within it, where its task values still are.
// The request has no token. What keeps it from taking effect twice is the id of the repair before it.
#pragma once

#include "engine/workspace/saved_job.h"
#include "history/attempt.h"

// The state of a run before it is repaired, for Submission.repair. It is ERROR_NOT_FOUND if it can't be repaired:
//
//   run_id, end_time
//   token              of the submission that started the run
//   latest_repair_id   if it has been repaired before
//   tasks              {task_key, depends_on, existing_cluster_id} of each task
//   task_run_ids       of all the attempts that its tasks have had
cJSON *repair_examine(Api *api, SavedJob *job, const Submission *start, GError **error);
// The body of runs/repair.
cJSON *repair_request(const Submission *submission);

// For finding out whether the request has arrived: a GET of this path, and whether its reply shows a newer repair.
char *repair_history_path(const cJSON *repair);
bool repair_has_begun(const cJSON *repair, const cJSON *run);
// Whether an element of the run's `tasks` is from before the repair.
bool repair_predates(const cJSON *repair, const cJSON *task);
