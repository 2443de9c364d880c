#include "bundle/job.h"

#include "base/text.h"
#include "bundle/references/references.h"
#include "bundle/references/state.h"

static void task_free(DeclaredTask *task)
{
    g_free(task->origin);
    g_free(task->obstacle);
    g_ptr_array_unref(task->sources);
    g_free(task);
}

void artifact_free(Artifact *artifact)
{
    g_free(artifact->folder);
    g_ptr_array_unref(artifact->files);
    g_free(artifact);
}

static void upload_free(LibraryUpload *upload)
{
    g_free(upload->local);
    g_free(upload->remote);
    g_free(upload);
}

DeclaredJob *declared_job_new(const Bundle *bundle, Api *api)
{
    DeclaredJob *job = g_new0(DeclaredJob, 1);
    job->resolver = references_resolver(bundle, api);
    job->target = bundle->target;
    job->tasks = g_ptr_array_new_with_free_func((GDestroyNotify)task_free);
    job->warnings = g_ptr_array_new_with_free_func(g_free);
    job->artifacts = g_ptr_array_new_with_free_func((GDestroyNotify)artifact_free);
    job->uploads = g_ptr_array_new_with_free_func((GDestroyNotify)upload_free);
    return job;
}

void declared_job_free(DeclaredJob *job)
{
    g_free(job->origin);
    g_free(job->sync_root);
    cJSON_Delete(job->settings);
    cJSON_Delete(job->as_declared);
    cJSON_Delete(job->permissions);
    g_ptr_array_unref(job->tasks);
    g_ptr_array_unref(job->warnings);
    g_ptr_array_unref(job->artifacts);
    g_ptr_array_unref(job->uploads);
    resolver_free(job->resolver);
    g_free(job);
}

bool declared_job_is_user(const DeclaredJob *job, const cJSON *principal)
{
    const char *name = json_text_or(principal, "user_name", json_text(principal, "service_principal_name"));
    return name && g_ascii_strcasecmp(name, json_text_or(job->resolver->api->identity, "userName", "")) == 0;
}

cJSON *task_work(const cJSON *task)
{
    cJSON *repeated = json_get(task, "for_each_task.task");
    return repeated ? repeated : (cJSON *)task;
}

// The entry of one of the job's lists that has the same `key` as the task.
static const cJSON *find_named(const cJSON *job, const char *list, const char *key, const cJSON *task)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(job, list))
        if (json_is(entry, key, json_text_or(task, key, "")))
            return entry;
    return NULL;
}

const cJSON *task_environment(const cJSON *job, const cJSON *task)
{
    return find_named(job, "environments", "environment_key", task);
}

const cJSON *task_variables(const cJSON *job, const cJSON *task)
{
    return json_get(find_named(job, "environment_variables", "environment_variables_key", task), "spec");
}

const cJSON *task_new_cluster(const cJSON *job, const cJSON *task)
{
    const cJSON *shared = find_named(job, "job_clusters", "job_cluster_key", task);
    return json_get(shared ? shared : task, "new_cluster");
}

bool task_is_serverless(const cJSON *job, const cJSON *task)
{
    const cJSON *shared = find_named(job, "job_clusters", "job_cluster_key", task);
    if (json_get(shared, "serverless_compute") || json_get(shared, "serverless_compute_id"))
        return true;
    return !json_get(task, "existing_cluster_id") && !json_get(task, "new_cluster") &&
           !json_get(task, "job_cluster_key");
}

bool declared_job_deployed(const DeclaredJob *job, cJSON **deployed, GError **error)
{
    return state_find_job(job->resolver, job->key, deployed, error);
}
