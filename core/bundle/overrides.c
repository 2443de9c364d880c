#include "bundle/overrides.h"

#include "base/text.h"
#include "bundle/paths.h"

#define JOB_CLUSTER_KEY "databricks_run"
// The version of serverless environment for a task that had a cluster.
#define ENVIRONMENT_VERSION "4"

static bool needs_compute(const cJSON *task)
{
    if (json_get(task, "notebook_task.warehouse_id"))
        return false;
    const cJSON *member;
    cJSON_ArrayForEach (member, task)
        if (text_in(member->string, "notebook_task spark_python_task python_wheel_task spark_jar_task dbt_task"))
            return true;
    return false;
}

// A dependency of an environment is a line for pip. False if no library of a cluster can stand for it.
static bool add_library(cJSON *task, const char *dependency)
{
    g_autofree char *requirements = g_str_has_prefix(dependency, "-r ") ? pip_option_path(dependency) : NULL;
    if (*dependency == '-' && !requirements)
        return false;
    cJSON *library = json_append_object(json_array_at(task, "libraries"));
    if (requirements)
        json_set_text(library, "requirements", requirements);
    else if (g_str_has_suffix(dependency, ".whl"))
        json_set_text(library, "whl", dependency);
    else
        json_set_text(library, "pypi.package", dependency);
    return true;
}

static void move_to_cluster(const DeclaredJob *job, DeclaredTask *declared, cJSON *task, const Compute *compute)
{
    if (task_is_serverless(job->settings, task) && task_variables(job->settings, task)) {
        declared->obstacle = g_strdup("has `environment_variables`, which only serverless compute sets. Run it there, "
                                      "or leave it out with --exclude.");
        return;
    }
    const cJSON *environment = task_environment(job->settings, task), *dependency;
    cJSON_ArrayForEach (dependency, json_get(environment, "spec.dependencies")) {
        const char *line = json_text_or(dependency, NULL, "");
        if (add_library(task, line))
            continue;
        // The option's value is not shown, since an index's address may hold a password.
        declared->obstacle = g_strdup_printf("has pip's option %.*s in its environment, which can't be moved to a "
                                             "cluster. Put it in a requirements file, or run it on serverless compute.",
                                             (int)strcspn(line, " ="), line);
        return;
    }
    json_remove(task, "existing_cluster_id new_cluster job_cluster_key environment_key");
    json_set_text(task, "existing_cluster_id", compute->cluster);
    if (compute->new_cluster)
        json_set_text(task, "job_cluster_key", JOB_CLUSTER_KEY);
}

// NULL if pip can't install it.
static char *dependency_for(const cJSON *library)
{
    const char *requirements = json_text(library, "requirements");
    if (requirements) {
        g_autofree char *quoted = g_shell_quote(requirements);
        return g_strconcat("-r ", strchr(requirements, ' ') ? quoted : requirements, NULL);
    }
    if (json_get(library, "pypi.repo"))
        return NULL;
    return g_strdup(json_text_or(library, "whl", json_text(library, "pypi.package")));
}

static void move_to_serverless(DeclaredJob *job, DeclaredTask *declared, cJSON *task)
{
    if (task_is_serverless(job->settings, task) && json_get(task, "environment_key"))
        return;
    g_autoptr(cJSON) dependencies = cJSON_CreateArray();
    const cJSON *library;
    cJSON_ArrayForEach (library, json_get(task, "libraries")) {
        g_autofree char *dependency = dependency_for(library);
        if (!dependency) {
            declared->obstacle = g_strdup_printf("has a %s library, which can't be moved to serverless compute. Run it "
                                                 "on a cluster, or leave it out with --exclude.",
                                                 library->child ? library->child->string : "");
            return;
        }
        json_append_text(dependencies, dependency);
    }
    json_remove(task, "existing_cluster_id new_cluster job_cluster_key libraries");
    if (json_get(task, "notebook_task") && !dependencies->child)
        return;
    cJSON *environments = json_array_at(job->settings, "environments");
    g_autofree char *key = g_strdup_printf("databricks_run_%d", cJSON_GetArraySize(environments));
    cJSON *environment = json_append_object(environments);
    json_set_text(environment, "environment_key", key);
    json_set_text(environment, "spec.environment_version", ENVIRONMENT_VERSION);
    json_set(environment, "spec.dependencies", g_steal_pointer(&dependencies));
    json_set_text(task, "environment_key", key);
}

// Only a notebook can run on serverless compute without an environment.
static bool lacks_compute(const DeclaredJob *job, const cJSON *task)
{
    return task_is_serverless(job->settings, task) && !json_get(task, "environment_key") &&
           !json_get(task, "notebook_task");
}

void declared_job_move(DeclaredJob *job, const Compute *compute)
{
    guint position = 0;
    cJSON *outer;
    cJSON_ArrayForEach (outer, json_get(job->settings, "tasks")) {
        DeclaredTask *declared = job->tasks->pdata[position++];
        cJSON *task = task_work(outer);
        if (!needs_compute(task))
            continue;
        if (compute->serverless)
            move_to_serverless(job, declared, task);
        else if (compute->cluster || compute->new_cluster)
            move_to_cluster(job, declared, task, compute);
        else if (lacks_compute(job, task))
            declared->obstacle = g_strdup("has no compute. Give it a cluster or an environment_key, or pass --cluster "
                                          "or --serverless.");
    }
    if (compute->new_cluster) {
        cJSON *cluster = json_append_object(json_array_at(job->settings, "job_clusters"));
        json_set_text(cluster, "job_cluster_key", JOB_CLUSTER_KEY);
        json_set_copy(cluster, "new_cluster", compute->new_cluster);
    }
}

void declared_job_limit(DeclaredJob *job, Millis timeout, int retries)
{
    cJSON *outer;
    cJSON_ArrayForEach (outer, json_get(job->settings, "tasks")) {
        cJSON *task = task_work(outer);
        if (json_get(task, "condition_task"))
            continue;
        if (timeout >= 0)
            json_set_int(task, "timeout_seconds", timeout / SECOND);
        if (retries < 0)
            continue;
        json_set_int(task, "max_retries", retries);
        json_set_bool(task, "retry_on_timeout", retries > 0);
        // Serverless compute would otherwise make retries of its own.
        if (needs_compute(task) && task_is_serverless(job->settings, task))
            json_set_bool(task, "disable_auto_optimization", true);
    }
}
