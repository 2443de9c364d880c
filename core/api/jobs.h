// Saved jobs: creating, changing and deleting one, and triggering a run of it.
#pragma once

#include "api/api.h"

// We never change a job that lacks this tag. Its value says what the job is for.
#define JOB_TAG "databricks-run"
#define JOB_TAG_FOR_RUNS "runs"  // shared runs go through it
#define JOB_TAG_FOR_USER "saved" // the user has had us create it

// The reply, with `job_id`. A name that is taken is refused, since it would no longer identify either job.
cJSON *job_create(Api *api, const cJSON *settings, GError **error);

// The same, except that a job of that name which is tagged JOB_TAG_FOR_USER gets these settings, and keeps its id. The
// result then has `replaced` too.
cJSON *job_create_or_replace(Api *api, const cJSON *settings, GError **error);
// Replaces all of a job's settings. They may have an `access_control_list`, as for jobs/create; that is added to the
// job's permissions.
bool job_reset(Api *api, gint64 id, const cJSON *settings, GError **error);
// It is no error if the job is gone already.
bool job_delete(Api *api, gint64 id, GError **error);

typedef struct {
    const cJSON *parameters; // strings by key
    const cJSON *only;       // task keys; none means all
    const char *token;       // NULL: a fresh one
} Trigger;
// The reply, with `run_id` and `run_page_url`. `job` is as resolve() gives it.
cJSON *job_trigger(Api *api, const cJSON *job, const Trigger *trigger, GError **error);
