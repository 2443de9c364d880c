// What a run looks like in the Jobs API, and how to recognise one of ours there.
#pragma once

#include "history/task.h"

#define MOST_TASKS_IN_A_RUN 1000

// The settings' `submit` and `task`.
typedef struct {
    cJSON *submit, *task;
} Passthrough;
// Refuses the fields that are ours to set.
bool passthrough_load(const Settings *settings, Passthrough *passthrough, GError **error);
void passthrough_clear(Passthrough *passthrough);

// Valid, different for different names, and the same in every process.
char *task_key(const Task *task);
// The API's `tasks` array: one after another, or with `graph` by their needs.
cJSON *submission_tasks(const GPtrArray *tasks, const Passthrough *passthrough, bool graph);
// The body of runs/submit. `label` begins the run's name.
cJSON *submission_body(const Run *run, const char *label, const Passthrough *passthrough, bool graph);
// Whether a listed run is one that we sent: with that token, or with any if it is NULL.
bool submission_is_ours(const cJSON *run, const char *token);
