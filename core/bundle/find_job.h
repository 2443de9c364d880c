// Finds the job that a user means. For this folder only.
#pragma once

#include "bundle/references/resolver.h"

// The job's member of `resources.jobs`. `wanted` is its key, or its name with or without the target's prefix. NULL
// means the only job.
const YamlNode *find_job(Resolver *resolver, const char *wanted, GError **error);
