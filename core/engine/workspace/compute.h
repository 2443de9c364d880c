// The all-purpose clusters that steps need: choosing them, and getting them running.
#pragma once

#include "engine/engine.h"

typedef struct Clusters Clusters;

// Starts looking up the environment's cluster, so that the answer is there when the plan is. It borrows all three.
Clusters *clusters_new(Api *api, const Settings *settings, const EngineOptions *options);
void clusters_free(Clusters *clusters);

// Finds the clusters of the steps (Step), and asks the user for one if some have no compute. Returns {id, name} of the
// first step's compute, for the report.
cJSON *clusters_choose(Clusters *clusters, const GPtrArray *steps, GError **error);
// The id of the cluster that was chosen for a step; NULL if it runs on other compute.
const char *clusters_id_for(const Clusters *clusters, const Step *step);
// Makes sure that those that are stopped may be started.
bool clusters_get_consent(Clusters *clusters, GError **error);
bool clusters_start(Clusters *clusters, GError **error);
bool clusters_wait(Clusters *clusters, GError **error);
