// What a submission looks like in the Jobs API, and how to recognise a run of ours there.
#pragma once

#include "engine/workspace/compute.h"

#define MOST_TASKS_IN_A_RUN 1000

// The API's `tasks` for the steps (Step): one after another or, as a `graph`, linked by their needs.
cJSON *request_tasks(const GPtrArray *steps, const Clusters *clusters, bool graph);
// The body of runs/submit.
cJSON *request_for_submit(const Invocation *invocation, const Submission *submission, const Clusters *clusters,
                          bool graph);
// Whether a listed run is one that we sent: with that token, or with any if it is NULL.
bool run_is_ours(const cJSON *run, const char *token);
