// Saved jobs: creating one, and triggering a run of it.
#pragma once

#include "api/api.h"

// The reply, with `job_id`. A name that is taken is refused, since it would no longer identify either job.
cJSON *job_create(Api *api, const cJSON *settings, GError **error);

typedef struct {
    const cJSON *parameters; // strings by key
    const cJSON *only;       // task keys; none means all
    const char *token;       // NULL: a fresh one
} Trigger;
// The reply, with `run_id` and `run_page_url`. `job` is as resolve() gives it.
cJSON *job_trigger(Api *api, const cJSON *job, const Trigger *trigger, GError **error);
