// The tag that our runs carry, and how we recognise them in the Jobs API by it.
#pragma once

#include "history/invocation.h"

// A run's name, followed by the tag for that token.
char *tag_text(const char *text, const Invocation *invocation, const char *token);
// Marks the tasks in the settings of our saved job as the submission's.
void tag_tasks(cJSON *tasks, const Invocation *invocation, const Submission *submission);

// Whether a listed run is one that databricks-run sent, from any machine.
bool run_is_ours(const cJSON *run);
// Whether a listed run is that submission's.
bool run_is_of(const cJSON *run, const Submission *submission);
// The same for any of the invocation's submissions.
bool run_belongs_to(const cJSON *run, const Invocation *invocation);
// Of a task in a run of ours, as Step.parameters_digest has it.
char *task_parameters_digest(const cJSON *run, const cJSON *task);
// For a task in a run of our saved job, these tell whose settings the job had when the task began.
bool task_has_tag(const cJSON *task);
bool task_has_tag_of(const cJSON *task, const Submission *submission);
bool task_has_other_parameters(const cJSON *task, const Step *step);
