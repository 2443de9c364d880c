// Our own saved job, of which there is one for each project, environment and identity, and one for each declared job.
// Commands share it: each gives it its own settings just before it starts or repairs a run, and holds a lock from then
// until the reply.
#pragma once

#include "api/api.h"

// A label and the identity's name go into the name of our job.
#define JOB_NAME_FORMAT "databricks-run %s (%s)"
#define JOB_NAME_PATTERN "databricks-run * (*)"

typedef struct SavedJob SavedJob;

// Sends nothing yet. `label`, such as "shop dev", tells it from the identity's other jobs.
SavedJob *saved_job_new(Api *api, const char *label);
// Stands for all our copies of a target's jobs, and is only for holding and deleting. It borrows `keys` (char *), the
// jobs that are declared. Copies of jobs that no longer are count too.
SavedJob *saved_job_all_copies(Api *api, const char *bundle, const char *target, GPtrArray *keys);
// The label for the notebooks of the settings' project and environment, if they have those.
char *saved_job_label(const Settings *settings);
// The label for our copy of a declared job.
char *saved_job_label_of_copy(const char *bundle, const char *target, const char *key);
// Gives up the lock too.
void saved_job_free(SavedJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SavedJob, saved_job_free)

// Sets *id, or sets it to 0 if the job does not exist.
bool saved_job_find(SavedJob *job, gint64 *id, GError **error);
// Takes the lock unless it is held, gives the job these settings, and sets *id. The job is created if it does not
// exist and `may_create`; if not, that is ERROR_NOT_FOUND. It is ERROR_DENIED if we are not allowed to have a job.
bool saved_job_restore(SavedJob *job, const cJSON *settings, bool may_create, gint64 *id, GError **error);
// Takes the lock unless it is held.
bool saved_job_hold(SavedJob *job, GError **error);
// Whether nobody else can have changed the settings since.
bool saved_job_is_held(SavedJob *job);
// With `may_still_start`, a request may be on its way that relies on the settings, so the lock is left to run out.
void saved_job_release(SavedJob *job, bool may_still_start);

// Deletes the job with its history, unless a run of it is active (ERROR_REFUSED). Returns {job_id, name} for each that
// there was, as an array.
cJSON *saved_job_delete(SavedJob *job, bool dry_run, GError **error);
