// All-purpose clusters: listing them, and getting one running.
#pragma once

#include "api/api.h"

bool cluster_check_takes_runs(const cJSON *cluster, GError **error);
// Every all-purpose cluster.
cJSON *clusters_list(Api *api, GError **error);
// "etl-shared (0102-030405-abcd1234)".
char *cluster_label(const cJSON *cluster);
// A numbered line for each, with its state.
char *clusters_describe(const cJSON *clusters);

// Asks for a start, and marks *cluster as PENDING. Losing the race to someone else is fine.
bool cluster_start(Api *api, cJSON **cluster, GError **error);
// Waits up to 20 minutes until it can take runs, keeping *cluster current. A cluster that is stopped or stopping is
// started once; one whose start fails is reported with the reason.
bool cluster_wait(Api *api, cJSON **cluster, GError **error);
