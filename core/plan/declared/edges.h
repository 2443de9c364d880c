// The edges that a declared task is sent with, when its run has only some of the job's tasks.
#pragma once

#include "plan/step.h"

// The server rules out a task if all that it waits for is ruled out. So where a need that would have kept it going is
// not in the run, it waits for this task of ours in its place: a condition that is always true, and needs no compute.
#define STAND_IN_KEY "databricks-run-stand-in"

// Its `depends_on` in a run of the steps in the set `in_run`. It keeps its place after those, and its conditions.
cJSON *declared_depends_on(const Step *step, GHashTable *in_run);
// The task with STAND_IN_KEY if one of these tasks waits for it, else NULL.
cJSON *declared_stand_in(const cJSON *tasks);
// The outcomes that an entry of `depends_on` rests on, itself or by way of the task that it names, and `gates` lacks.
cJSON *gates_beyond(const cJSON *gates, const cJSON *dependency, const cJSON *gates_of_need);
