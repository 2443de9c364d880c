// What a submission looks like in the Jobs API, and how to recognise a run of ours there.
#pragma once

#include "engine/workspace/compute.h"

// The body of runs/submit.
cJSON *request_for_submit(const Invocation *invocation, const Submission *submission, const Clusters *clusters);
// The settings that our saved job needs, for the submission to start or repair a run of it.
cJSON *request_job_settings(const Invocation *invocation, const Submission *submission, const Clusters *clusters);
// The settings of a job that runs a whole plan by itself, without its name.
cJSON *request_standalone_job(const Plan *plan, const Clusters *clusters);

// Whether a listed run is one that we sent: with that token, or with any if it is NULL.
bool run_is_ours(const cJSON *run, const char *token);
// Whether a task of a run of our saved job shows that the job had another submission's settings when the task began.
bool task_has_other_settings(const cJSON *task, const Submission *submission);
