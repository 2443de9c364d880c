// The edges that a declared task is sent with, when its run has only some of the job's tasks.
#pragma once

#include "plan/step.h"

// Its `depends_on` in a run of the steps in the set `in_run`. It keeps its place after those, and its conditions.
cJSON *declared_depends_on(const Step *step, GHashTable *in_run);
