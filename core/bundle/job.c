#include "bundle/job.h"

#include "base/text.h"
#include "bundle/artifacts.h"
#include "bundle/references/references.h"
#include "bundle/references/state.h"

static void task_free(DeclaredTask *task)
{
    g_free(task->origin);
    g_free(task->obstacle);
    g_ptr_array_unref(task->sources);
    g_free(task);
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

const cJSON *task_environment(const cJSON *job, const cJSON *task)
{
    const cJSON *environment;
    cJSON_ArrayForEach (environment, json_get(job, "environments"))
        if (streq(json_text(environment, "environment_key"), json_text_or(task, "environment_key", "")))
            return environment;
    return NULL;
}

bool declared_job_deployed(const DeclaredJob *job, cJSON **deployed, GError **error)
{
    return state_find_job(job->resolver, job->key, deployed, error);
}
