// What a submission looks like in the Jobs API, and how to recognise a run of ours there.
#pragma once

#include "engine/workspace/compute.h"

// The body of runs/submit.
cJSON *request_for_submit(const Invocation *invocation, const Submission *submission, const Clusters *clusters);
// The settings that our saved job needs, for the submission to start or repair a run of it.
cJSON *request_job_settings(const Invocation *invocation, const Submission *submission, const Clusters *clusters);
// Marks the tasks of those settings as the submission's.
void request_tag_tasks(cJSON *tasks, const Invocation *invocation, const Submission *submission);
// The settings of a job that runs a whole plan by itself, without its name.
cJSON *request_standalone_job(const Plan *plan, const Clusters *clusters);

// Whether a listed run is one that databricks-run sent, from any machine.
bool run_is_ours(const cJSON *run);
// Whether a listed run is that submission's.
bool run_is_of(const cJSON *run, const Submission *submission);
// Of a task in a run of ours, as Step.parameters_digest has it.
char *task_parameters_digest(const cJSON *run, const cJSON *task);
// For a task in a run of our saved job, these tell whose settings the job had when the task began.
bool task_has_tag(const cJSON *task);
bool task_has_tag_of(const cJSON *task, const Submission *submission);
bool task_has_other_parameters(const cJSON *task, const Step *step);
