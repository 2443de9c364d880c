// The settings of our copy of a declared job, for one submission.
#pragma once

#include "bundle/job.h"
#include "engine/workspace/compute.h"

// It has the submission's tasks or, for a repair, all those of the run.
cJSON *declared_request(const DeclaredJob *job, const Invocation *invocation, const Submission *submission,
                        const Clusters *clusters);
