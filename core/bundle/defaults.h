// What the Databricks CLI adds to a job: presets, the mode, the target's cluster, `run_as` and defaults.
// For this folder only.
#pragma once

#include "bundle/job.h"

// What goes before each job's name, or "".
const char *defaults_name_prefix(struct Resolver *resolver, GError **error);
// Changes job->settings.
bool defaults_apply(DeclaredJob *job, GError **error);
