#include "plan/declared/task_inputs.h"

#include "base/text.h"
#include "plan/tasks.h"
#include "settings/secrets.h"

#include <string.h>

// Beside those that never change a result: its compute, its retries, and the parameters, which have their own digest.
#define NOT_IN_DIGEST "existing_cluster_id job_cluster_key new_cluster environment_key max_retries"

static const char *const code_paths[] = {"notebook_task.notebook_path", "spark_python_task.python_file",
                                         "sql_task.file.path", "dbt_task.project_directory"};

const char *task_code_path(const JobTask *task)
{
    for (size_t i = 0; i < G_N_ELEMENTS(code_paths); i++)
        if (json_text(task_work(task->settings), code_paths[i]))
            return json_text(task_work(task->settings), code_paths[i]);
    return "";
}

bool task_runs_checkout(const JobTask *task)
{
    if (task->declared->sources->len == 0)
        return false;
    // The first source may also be a requirements file, for a task whose code is elsewhere.
    const char *first = task->declared->sources->pdata[0];
    g_autofree char *name = notebook_name(first);
    const char *path = task_code_path(task);
    return g_str_has_suffix(path, first) || g_str_has_suffix(path, name) || streq(first, ".");
}

// Of a cluster, only these reach the code.
static void add_cluster_settings(cJSON *inputs, const cJSON *job, const cJSON *task)
{
    const cJSON *cluster = task_new_cluster(job, task);
    json_set_copy(inputs, "spark_conf", json_get(cluster, "spark_conf"));
    json_set_copy(inputs, "spark_env_vars", json_get(cluster, "spark_env_vars"));
}

// All of the declaration that can change the task's result.
static cJSON *gather_settings(const JobTask *task, const cJSON *job)
{
    cJSON *inputs = cJSON_Duplicate(task->as_declared, true);
    cJSON *work = task_work(inputs);
    add_cluster_settings(inputs, job, work);
    json_set_copy(inputs, "environment", json_get(task_environment(job, work), "spec"));
    json_set_copy(inputs, "environment_variables", task_variables(job, work));
    json_set_copy(inputs, "git_source", json_get(job, "git_source"));
    json_set_copy(inputs, "run_as", json_get(job, "run_as"));
    json_remove(inputs, WITHOUT_EFFECT_ON_RESULTS);
    json_remove(work, WITHOUT_EFFECT_ON_RESULTS " " NOT_IN_DIGEST);
    json_remove(json_get(work, "notebook_task"), "base_parameters");
    return inputs;
}

// Where its code comes from if that is not the checkout, in words; else NULL.
static const char *other_code(const JobTask *task, const DeclaredJob *job)
{
    const cJSON *work = task_work(task->settings);
    if (json_get(work, "pipeline_task"))
        return "a pipeline as it is deployed";
    if (json_get(work, "run_job_task"))
        return "another job as it is deployed";
    if (!*task_code_path(task) || task_runs_checkout(task))
        return NULL;
    return json_get(job->settings, "git_source") ? "code from `git_source`" : "code that is in the workspace";
}

// We don't look into a wheel, and a task that refers to the time or to its run has other values in each run.
static bool has_unseen_inputs(const char *settings, const cJSON *parameters)
{
    static const char *const signs[] = {".whl",     ".jar",    "job.start_time", "job.trigger",
                                        "{{start_", ".run_id", "{{run_id",       "{{parent_run_id"};
    g_autofree char *values = json_print(parameters);
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (strstr(settings, signs[i]) || strstr(values, signs[i]))
            return true;
    return false;
}

void task_describe_inputs(const JobTask *task, const DeclaredJob *job, const CodeReader *reader, Plan *plan)
{
    Step *step = task->step;
    g_autoptr(cJSON) settings = gather_settings(task, job->as_declared);
    g_autofree char *text = json_print(settings);
    step->settings_digest = secrets_digest_json(settings);
    if (task->notebook) {
        step_describe_code(step, task->scan, reader);
        step_mind_installed_files(step, task->settings);
        step_mind_installed_files(step, task_environment(job->settings, task_work(task->settings)));
        step_mind_installed_files(step, json_get(job->settings, "job_clusters"));
    } else { // a script or a query is among the plain files
        step->source_digest = g_strdup("");
        step->launched_digest = g_strdup("");
        step->files_digest = step->declaration->is_condition ? g_strdup("") : NULL;
    }
    bool has_code_in_sight = task_runs_checkout(task) || step->declaration->is_condition;
    step->has_unseen_code |= !has_code_in_sight || has_unseen_inputs(text, task->parameters);
    step->has_unseen_code |= json_get(settings, "environment_variables.files") != NULL;
    const char *source = other_code(task, job);
    if (source)
        g_ptr_array_add(plan->remarks, g_strdup_printf("%s runs %s, and not your checkout", step->id, source));
}
