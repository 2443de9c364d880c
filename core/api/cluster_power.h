// Starting or stopping a cluster for its own sake, rather than for a run. A cluster may be shared, so neither an
// interruption nor running out of time undoes the request.
#pragma once

#include "api/api.h"

// Both keep *cluster current, and send nothing if it is in that state or on its way there.
bool cluster_switch_on(Api *api, cJSON **cluster, bool waits, GError **error);
bool cluster_switch_off(Api *api, cJSON **cluster, bool waits, GError **error);
