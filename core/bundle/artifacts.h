// The entries of `artifacts` that a job needs built.
#pragma once

#include "bundle/job.h"

// For this folder only. Fills in job->artifacts, given the `libraries` of paths_translate(). A library that is neither
// there nor built is an error.
bool artifacts_choose(DeclaredJob *job, const GPtrArray *libraries, GError **error);
