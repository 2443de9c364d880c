// The plan of a declared job: a step for each task, with the job's own edges. Nothing is inferred.
#pragma once

#include "bundle/job.h"
#include "plan/select/selection.h"
#include "plan/step.h"
#include "project/sources.h"

// `sources` are the files that are synced to the job's `file_path`. `typed` are the parameters from the command line.
Plan *declared_plan(const DeclaredJob *job, const Selection *selection, const Settings *settings, const cJSON *typed,
                    Sources *sources, GError **error);
