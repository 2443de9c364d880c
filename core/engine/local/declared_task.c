#include "engine/local/declared_task.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

// Returns the task's settings, and in *source the first file of the checkout that it names, or NULL.
static const cJSON *find_task(const DeclaredJob *job, const Step *step, const char **source)
{
    const cJSON *task = json_get(job->settings, "tasks")->child;
    FOR_EACH (const DeclaredTask, declared, job->tasks) {
        *source = declared->sources->len > 0 ? declared->sources->pdata[0] : NULL;
        if (streq(declared->key, step->task_key))
            break;
        task = task->next;
    }
    return task;
}

static bool is_script(const Step *step, const cJSON *task, const char *source)
{
    return json_get(task, "spark_python_task") && source && g_str_has_suffix(step->path, source);
}

// NULL if there is nothing.
static const char *what_is_missing(const DeclaredJob *job, const Step *step)
{
    const char *source = NULL;
    const cJSON *task = find_task(job, step, &source), *member;
    cJSON_ArrayForEach (member, task)
        if (g_str_has_suffix(member->string, "_task") && !text_in(member->string, "notebook_task spark_python_task"))
            return member->string;
    if (!step->notebook && !is_script(step, task, source))
        return "code that is not in the checkout";
    if (json_get(task_variables(job->settings, task), "files"))
        return "files of environment variables";
    if (json_true(task, "disabled"))
        return "disabled";
    const char *condition = json_text_or(task, "run_if", "ALL_SUCCESS");
    return streq(condition, "ALL_SUCCESS") ? NULL : "run_if";
}

bool declared_tasks_check(const DeclaredJob *job, const GPtrArray *steps, GError **error)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    FOR_EACH (const Step, step, steps) {
        const char *missing = what_is_missing(job, step);
        if (missing)
            g_string_append_printf(lines, "\n  %s: %s", step->id, missing);
    }
    if (lines->len == 0)
        return true;
    return fail(error, ERROR_USAGE,
                "the local engine runs a job's notebooks and Python files, and cannot run these tasks:%s\n"
                "Leave them out with --exclude, or run the job in a workspace.",
                lines->str);
}

void declared_task_describe(const DeclaredJob *job, const Invocation *invocation, const Step *step, cJSON *description)
{
    const char *source = NULL;
    const cJSON *task = find_task(job, step, &source);
    if (step->notebook)
        json_set_text(description, "notebook", step->notebook);
    else
        json_set_text(description, "script", source);
    json_set_int(description, "timeout_ms", clock_to_wall(json_int(task, "timeout_seconds") * SECOND));
    json_set_bool(description, "like_workspace", true);
    cJSON *declared = json_set(description, "declared", cJSON_CreateObject());
    json_set_copy(declared, "task", task);
    json_set_copy(declared, "cluster", task_new_cluster(job->settings, task));
    json_set_copy(declared, "variables", json_get(task_variables(job->settings, task), "variables"));
    json_set_copy(declared, "job_parameters", step->declaration->job_parameters);
    json_set_copy(declared, "widgets", step->declaration->widgets);
    json_set_text(declared, "name", job->name ? job->name : job->key);
    json_set_int(declared, "started_at", invocation->started_at);
}
