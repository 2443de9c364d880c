#include "engine/workspace/saved_job.h"

#include "api/identity.h"
#include "api/job_runs.h"
#include "api/jobs.h"
#include "api/kinds.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/leases/lock.h"

#include <string.h>

// The most that the API allows. Commands with other parameters run side by side.
#define MOST_CONCURRENT_RUNS 1000
// jobs/create has no token. After a lost reply, the job is given this long to show up before it is asked for again.
#define CREATE_IN_TRANSIT (2 * SECOND)
#define MOST_CREATES 5

struct SavedJob {
    Api *api;
    char *label;
    char *user, *name; // NULL until we have asked who we are
    Lock *lock;
    GPtrArray *keys; // only if it stands for all copies; the label then lacks a key
};

SavedJob *saved_job_new(Api *api, const char *label)
{
    SavedJob *job = g_new(SavedJob, 1);
    *job = (SavedJob){api, g_strdup(label)};
    return job;
}

SavedJob *saved_job_all_copies(Api *api, const char *bundle, const char *target, GPtrArray *keys)
{
    g_autofree char *label = saved_job_label_of_copy(bundle, target, "");
    SavedJob *job = saved_job_new(api, label);
    job->keys = keys;
    return job;
}

char *saved_job_label(const Settings *settings)
{
    const char *project = settings_root(settings) ? settings_project_name(settings) : "notebooks";
    return g_strjoin(" ", project, settings_env(settings), NULL);
}

char *saved_job_label_of_copy(const char *bundle, const char *target, const char *key)
{
    return g_strjoin(" ", bundle, target, key, NULL);
}

void saved_job_free(SavedJob *job)
{
    saved_job_release(job, false);
    g_free(job->label);
    g_free(job->user);
    g_free(job->name);
    g_free(job);
}

static bool identify(SavedJob *job, GError **error)
{
    if (job->user)
        return true;
    job->user = who_am_i(job->api, error);
    if (job->user)
        job->name = g_strdup_printf(JOB_NAME_FORMAT, job->label, job->user);
    return job->user != NULL;
}

// Whether it is the job's name with a key added. A key with a space must be a declared one, or the bundle "shop" with
// the target "dev" would claim the jobs of a bundle named "shop dev".
static bool is_name_of_copy(const SavedJob *job, const char *name)
{
    if (strlen(name) <= strlen(job->name))
        return false;
    size_t key_starts = strcspn(JOB_NAME_FORMAT, "%") + strlen(job->label);
    g_autofree char *key = g_strndup(name + key_starts, strlen(name) - strlen(job->name));
    g_autofree char *label = g_strconcat(job->label, key, NULL);
    g_autofree char *expected = g_strdup_printf(JOB_NAME_FORMAT, label, job->user);
    if (!streq(name, expected))
        return false;
    return !strchr(key, ' ') || g_ptr_array_find_with_equal_func(job->keys, key, g_str_equal, NULL);
}

// Anyone can give a job our name, and cloning one copies its tags too.
static bool is_ours(const SavedJob *job, const cJSON *listed)
{
    const char *creator = json_text_or(listed, "creator_user_name", job->user);
    const char *name = json_text_or(listed, "settings.name", "");
    bool has_our_name = job->keys ? is_name_of_copy(job, name) : streq(name, job->name);
    return has_our_name && json_is(listed, "settings.tags." JOB_TAG, JOB_TAG_FOR_RUNS) &&
           g_ascii_strcasecmp(creator, job->user) == 0;
}

// There can be more than one, if a request to create it arrived very late.
static cJSON *list_ours(SavedJob *job, GError **error)
{
    if (!identify(job, error))
        return NULL;
    g_autoptr(Pager) pager = kind_list(job->api, KIND_JOB, job->keys ? NULL : job->name);
    cJSON *jobs = pager_all(pager, error);
    for (cJSON *listed = jobs ? jobs->child : NULL, *next; listed; listed = next) {
        next = listed->next;
        if (!is_ours(job, listed))
            cJSON_Delete(cJSON_DetachItemViaPointer(jobs, listed));
    }
    return jobs;
}

bool saved_job_find(SavedJob *job, gint64 *id, GError **error)
{
    g_autoptr(cJSON) jobs = list_ours(job, error);
    const cJSON *oldest = NULL, *listed;
    cJSON_ArrayForEach (listed, jobs)
        if (!oldest || json_int(listed, "created_time") < json_int(oldest, "created_time"))
            oldest = listed;
    *id = json_int(oldest, "job_id");
    return jobs != NULL;
}

bool saved_job_is_held(SavedJob *job)
{
    return job->lock && lock_held(job->lock);
}

void saved_job_release(SavedJob *job, bool may_still_start)
{
    if (job->lock && may_still_start)
        lock_leave_to_expire(job->lock);
    g_clear_pointer(&job->lock, lock_free);
}

bool saved_job_hold(SavedJob *job, GError **error)
{
    if (saved_job_is_held(job))
        return true;
    saved_job_release(job, false);
    if (!identify(job, error))
        return false;
    g_autofree char *folder = our_home_folder(job->user);
    g_autoptr(GError) cause = NULL;
    job->lock = lock_take(job->api, folder, true, "command", &cause);
    // The lock has acknowledged the interruption in order to tidy up, and our caller has yet to act on it.
    if (error_is(cause, ERROR_INTERRUPTED))
        loop_interrupt(job->api->loop);
    return job->lock || fail_with(error, &cause);
}

static bool is_over_quota(const GError *error)
{
    return error_is(error, ERROR_REFUSED) && (strstr(error->message, "QUOTA") || strstr(error->message, "EXHAUSTED") ||
                                              strstr(error->message, "LIMIT_EXCEEDED"));
}

static bool create(SavedJob *job, const cJSON *settings, gint64 *id, GError **error)
{
    Request request = {"POST", "/api/2.2/jobs/create", .json = settings};
    for (int tries = 1;; tries++) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(cJSON) reply = api_send(job->api, &request, &cause);
        *id = json_int(reply, "job_id");
        if (*id)
            return true;
        if (is_over_quota(cause))
            cause->code = ERROR_DENIED;
        if (cause && !error_is(cause, ERROR_UNKNOWN))
            return fail_with(error, &cause);
        if (!loop_sleep(job->api->loop, CREATE_IN_TRANSIT, error) || !saved_job_find(job, id, error))
            return false;
        if (*id)
            return true;
        if (tries == MOST_CREATES)
            return fail(error, ERROR_UNREACHABLE, "the workspace does not answer a request to create a job");
    }
}

static cJSON *complete_settings(const SavedJob *job, const cJSON *settings)
{
    cJSON *complete = cJSON_Duplicate(settings, true);
    json_set_text(complete, "name", job->name);
    json_set_text(complete, "tags." JOB_TAG, JOB_TAG_FOR_RUNS);
    json_set_int(complete, "max_concurrent_runs", MOST_CONCURRENT_RUNS);
    return complete;
}

// A reset without `run_as` keeps the one that the job had, so the owner is named.
static bool reset(const SavedJob *job, gint64 id, const cJSON *settings, GError **error)
{
    g_autoptr(cJSON) sent = cJSON_Duplicate(settings, true);
    const char *field = g_uuid_string_is_valid(job->user) ? "run_as.service_principal_name" : "run_as.user_name";
    if (!json_get(sent, "run_as"))
        json_set_text(sent, field, job->user);
    return job_reset(job->api, id, sent, error);
}

bool saved_job_restore(SavedJob *job, const cJSON *settings, bool may_create, gint64 *id, GError **error)
{
    // It is looked for each time, because someone may have deleted it, or taken it over by removing the tag.
    if (!saved_job_hold(job, error) || !saved_job_find(job, id, error))
        return false;
    g_autoptr(cJSON) complete = complete_settings(job, settings);
    g_autoptr(GError) cause = NULL;
    if (*id && reset(job, *id, complete, &cause))
        return true;
    if (!*id || error_is(cause, ERROR_NOT_FOUND)) {
        if (!may_create)
            return fail(error, ERROR_NOT_FOUND, "the job '%s' no longer exists", job->name);
        g_clear_error(&cause);
        if (create(job, complete, id, &cause))
            return true;
    }
    g_prefix_error(&cause, "cannot set up the job '%s': ", job->name);
    return fail_with(error, &cause);
}

static bool check_idle(Api *api, const cJSON *listed, GError **error)
{
    g_autoptr(Pager) active = runs_list(api, &(RunFilter){.job_id = json_int(listed, "job_id"), .active = true});
    cJSON *run;
    if (!pager_next(active, &run, error))
        return false;
    if (!run)
        return true;
    return fail(error, ERROR_REFUSED, "the job '%s' has an active run, %s %s\nWait for it, or cancel it.",
                json_text_or(listed, "settings.name", ""), json_text_or(run, "run_id", ""),
                json_text_or(run, "run_page_url", ""));
}

cJSON *saved_job_delete(SavedJob *job, bool dry_run, GError **error)
{
    g_autoptr(cJSON) jobs = list_ours(job, error);
    if (!jobs)
        return NULL;
    // With the lock, no command can start a run between our look and the deletion, which would end it.
    if (jobs->child && !dry_run && !saved_job_hold(job, error))
        return NULL;
    const cJSON *listed;
    cJSON_ArrayForEach (listed, jobs)
        if (!check_idle(job->api, listed, error))
            return NULL;
    g_autoptr(cJSON) deleted = cJSON_CreateArray();
    cJSON_ArrayForEach (listed, jobs) {
        if (!dry_run && !job_delete(job->api, json_int(listed, "job_id"), error))
            return NULL;
        cJSON *entry = json_append_object(deleted);
        json_set_int(entry, "job_id", json_int(listed, "job_id"));
        json_set_text(entry, "name", json_text(listed, "settings.name"));
    }
    return g_steal_pointer(&deleted);
}
