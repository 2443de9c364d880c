// What flags and an overlay change in a declared job: its compute and its limits.
#pragma once

#include "bundle/job.h"
#include "settings/settings.h"

// Moves every task that needs compute to the one that is set, if any is. Its libraries go with it. A task that
// can't be moved, or is left without compute, gets an `obstacle`.
void declared_job_move(DeclaredJob *job, const Compute *compute);
// Gives every task that does work a timeout and a number of retries, unless they are negative.
void declared_job_limit(DeclaredJob *job, Millis timeout, int retries);
