// Decides how steps are sent. Starting compute takes minutes, so steps that would each start their own share one run.
// It does no I/O.
#pragma once

#include "run/options.h"

typedef enum {
    GROUPING_SEPARATE_RUNS,
    GROUPING_ONE_TIME_RUN, // with a task for each step
    GROUPING_SAVED_JOB,    // a run of our own job: only that can share a job cluster, or be repaired
} GroupingMode;

typedef struct {
    GroupingMode mode;
    const char *reason; // to follow "because"
} Grouping;

// For the steps (Step) of the plan that are to run. `has_saved_job` is false once the workspace has denied us one.
Grouping grouping_choose(const Plan *plan, const GPtrArray *steps, const RunOptions *options, bool has_saved_job);
// Refuses the options that can't be honoured with that grouping.
bool grouping_check(const Grouping *grouping, const Plan *plan, const GPtrArray *steps, const RunOptions *options,
                    GError **error);
// {mode, reason}, for the report.
cJSON *grouping_describe(const Grouping *grouping);
