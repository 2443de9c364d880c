#include "api/jobs.h"

#include "api/launch.h"
#include "api/resolve.h"
#include "base/error.h"
#include "base/text.h"

#include <string.h>

#define LONGEST_TOKEN 64
#define MOST_TASKS_LISTED 30

cJSON *job_create(Api *api, const cJSON *settings, GError **error)
{
    const char *name = json_text_or(settings, "name", NULL);
    if (!name)
        return fail_null(error, ERROR_USAGE, "the job has no name. Give it one with --name.");
    g_autoptr(cJSON) namesakes = resolve_name(api, KIND_JOB, name, error);
    if (!namesakes)
        return NULL;
    g_autofree char *described = kind_describe(KIND_JOB, namesakes);
    if (namesakes->child)
        return fail_null(error, ERROR_CONFLICT, "a job of that name exists already. Choose another with --name.%s",
                         described);
    return launch(api, &(Request){"POST", "/api/2.2/jobs/create", .json = settings}, "job_id",
                  "`databricks-run jobs list` shows whether the job was created.", error);
}

// One member (char *, borrowed) of each object of an array.
static GPtrArray *members_of(const cJSON *objects, const char *member)
{
    GPtrArray *texts = g_ptr_array_new();
    const cJSON *object;
    cJSON_ArrayForEach (object, objects)
        g_ptr_array_add(texts, (char *)json_text_or(object, member, ""));
    return texts;
}

static bool check_only(const cJSON *job, const cJSON *only, GError **error)
{
    g_autoptr(GPtrArray) keys = members_of(json_get(job, "settings.tasks"), "task_key");
    const cJSON *wanted;
    cJSON_ArrayForEach (wanted, only) {
        // A plus sign asks the server for the tasks before or after it as well.
        g_autofree char *key = g_strstrip(g_strdelimit(g_strdup(wanted->valuestring), "+", ' '));
        if (!g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL)) {
            g_autofree char *all = text_join(keys, ", ", MOST_TASKS_LISTED);
            return fail(error, ERROR_USAGE, "the job has no task '%s'. Its tasks are: %s", key, all);
        }
    }
    return true;
}

static bool check_job_parameters(const cJSON *defined, const cJSON *parameters, GError **error)
{
    g_autoptr(GPtrArray) names = members_of(defined, "name");
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, parameters) {
        const char *closest = text_closest(parameter->string, names);
        if (closest && !g_ptr_array_find_with_equal_func(names, parameter->string, g_str_equal, NULL))
            return fail(error, ERROR_USAGE, "the job has no parameter '%s'. Did you mean '%s'?", parameter->string,
                        closest);
    }
    return true;
}

// A task's type is the member whose name ends in "_task".
static bool takes_no_notebook_parameters(const cJSON *task)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, task) {
        if (!member->string || text_in(member->string, "notebook_task for_each_task"))
            continue;
        if (g_str_has_suffix(member->string, "_task"))
            return true;
    }
    return false;
}

static bool runs_no_notebook(const cJSON *job)
{
    const cJSON *tasks = json_get(job, "settings.tasks"), *task;
    cJSON_ArrayForEach (task, tasks)
        if (!takes_no_notebook_parameters(task))
            return false;
    return cJSON_GetArraySize(tasks) > 0;
}

// The API takes job parameters exactly when the job defines some.
static bool add_parameters(cJSON *body, const cJSON *job, const cJSON *parameters, GError **error)
{
    const cJSON *defined = json_get(job, "settings.parameters");
    bool of_the_job = cJSON_GetArraySize(defined) > 0;
    if (!of_the_job && runs_no_notebook(job))
        return fail(error, ERROR_USAGE,
                    "--param would have no effect: the job runs no notebook. Define job parameters in its settings.");
    json_set(body, of_the_job ? "job_parameters" : "notebook_params", cJSON_Duplicate(parameters, true));
    return check_job_parameters(defined, parameters, error);
}

cJSON *job_trigger(Api *api, const cJSON *job, const Trigger *trigger, GError **error)
{
    g_autofree char *token = trigger->token ? g_strdup(trigger->token) : g_uuid_string_random();
    if (strlen(token) > LONGEST_TOKEN)
        return fail_null(error, ERROR_USAGE, "an idempotency token has at most %d characters", LONGEST_TOKEN);
    g_autoptr(cJSON) body = cJSON_CreateObject();
    json_set_int(body, "job_id", json_int(job, "job_id"));
    json_set_text(body, "idempotency_token", token);
    if (trigger->only->child)
        json_set(body, "only", cJSON_Duplicate(trigger->only, true));
    if (!check_only(job, trigger->only, error))
        return NULL;
    if (trigger->parameters->child && !add_parameters(body, job, trigger->parameters, error))
        return NULL;
    g_autofree char *check = g_strdup_printf("A run of job %s may be going. The same command with --idempotency-token "
                                             "%s follows it, or starts it if it is not.",
                                             json_text_or(job, "job_id", "?"), token);
    Request request = {"POST", "/api/2.2/jobs/run-now", .json = body, .resend_safe = true};
    cJSON *run = launch(api, &request, "run_id", check, error);
    if (run) {
        g_autofree char *url = page_url(api, "/jobs/%s/runs/%s", json_text(body, "job_id"), json_text(run, "run_id"));
        json_set_text(run, "run_page_url", url);
    }
    return run;
}
