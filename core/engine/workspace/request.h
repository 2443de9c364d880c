// What a submission looks like in the Jobs API.
#pragma once

#include "engine/workspace/compute.h"

// The body of runs/submit.
cJSON *request_for_submit(const Invocation *invocation, const Submission *submission, const Clusters *clusters);
// The settings that our saved job needs, for the submission to start or repair a run of it.
cJSON *request_job_settings(const Invocation *invocation, const Submission *submission, const Clusters *clusters);
// The settings of a job that runs a whole plan by itself, without its name.
cJSON *request_standalone_job(const Plan *plan, const Clusters *clusters);
