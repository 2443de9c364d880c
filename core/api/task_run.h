// One attempt of a task in the workspace: which it is, and where its time went.
#pragma once

#include "base/clock.h"
#include "base/json.h"

// The kinds differ in where their output is. Journals store these numbers.
typedef enum { TASK_NOTEBOOK = 0, TASK_LOOP = 1, TASK_OTHER = 2 } TaskKind;

typedef struct {
    gint64 id; // 0 if there is none, as on the local engine
    TaskKind kind;
    Millis queued, starting, running; // all are 0 if the workspace has not said
} TaskRun;

// From a task as runs/get shows it, which may be NULL.
TaskRun task_run_of(const cJSON *task);
bool task_run_has_times(const TaskRun *task);
// Adds `queued_ms`, `starting_ms` and `running_ms` to an object, if they are known.
void task_run_describe_times(const TaskRun *task, cJSON *object);
// As the journal keeps it; NULL if there is none.
cJSON *task_run_to_json(const TaskRun *task);
TaskRun task_run_from_json(const cJSON *json);
