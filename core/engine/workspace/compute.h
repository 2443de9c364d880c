// The pre-flight for compute: which clusters the tasks need, and getting them running.
#pragma once

#include "api/api.h"
#include "run/options.h"

typedef struct Clusters Clusters;

// Starts looking up the environment's cluster, so that the answer is there when the plan is.
Clusters *clusters_new(Api *api, const Settings *settings, const RunOptions *options);
void clusters_free(Clusters *clusters);

// Gives each task (Task) its compute, with clusters by id, asking the user for one if need be. Returns {id, name} of
// the first, for the report.
cJSON *clusters_resolve(Clusters *clusters, const GPtrArray *tasks, GError **error);
// Makes sure that those that are stopped may be started.
bool clusters_get_consent(Clusters *clusters, GError **error);
bool clusters_start(Clusters *clusters, GError **error);
bool clusters_wait(Clusters *clusters, GError **error);
