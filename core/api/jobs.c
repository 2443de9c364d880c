#include "api/jobs.h"

#include "api/launch.h"
#include "api/resolve.h"
#include "base/error.h"
#include "base/text.h"

#include <string.h>

#define LONGEST_TOKEN 64
#define MOST_TASKS_LISTED 30

static cJSON *find_namesakes(Api *api, const cJSON *settings, GError **error)
{
    const char *name = json_text_or(settings, "name", NULL);
    if (!name)
        return fail_null(error, ERROR_USAGE, "the job has no name. Give it one with --name.");
    return resolve_name(api, KIND_JOB, name, error);
}

static cJSON *create(Api *api, const cJSON *settings, GError **error)
{
    return launch(api, &(Request){"POST", "/api/2.2/jobs/create", .json = settings}, "job_id",
                  "`databricks-run jobs list` shows whether the job was created.", error);
}

cJSON *job_create(Api *api, const cJSON *settings, GError **error)
{
    g_autoptr(cJSON) namesakes = find_namesakes(api, settings, error);
    if (!namesakes)
        return NULL;
    if (!namesakes->child)
        return create(api, settings, error);
    g_autofree char *described = kind_describe(KIND_JOB, namesakes);
    return fail_null(error, ERROR_CONFLICT,
                     "a job of that name exists already. Choose another with --name, or update it with --replace.%s",
                     described);
}

cJSON *job_create_or_replace(Api *api, const cJSON *settings, GError **error)
{
    g_autoptr(cJSON) namesakes = find_namesakes(api, settings, error);
    if (!namesakes)
        return NULL;
    if (!namesakes->child)
        return create(api, settings, error);
    g_autoptr(GPtrArray) ours = g_ptr_array_new();
    cJSON *job;
    cJSON_ArrayForEach (job, namesakes)
        if (json_is(job, "settings.tags." JOB_TAG, JOB_TAG_FOR_USER))
            g_ptr_array_add(ours, job);
    g_autofree char *described = kind_describe(KIND_JOB, namesakes);
    if (ours->len == 0)
        return fail_null(error, ERROR_CONFLICT,
                         "a job of that name exists, but it lacks our tag, so it is left alone. Choose another name "
                         "with --name, or give that job the tag `" JOB_TAG ": " JOB_TAG_FOR_USER "`.%s",
                         described);
    if (ours->len > 1)
        return fail_null(error, ERROR_CONFLICT, "several jobs have that name and our tag. Rename all but one.%s",
                         described);
    gint64 id = json_int(ours->pdata[0], "job_id");
    if (!job_reset(api, id, settings, error))
        return NULL;
    cJSON *result = cJSON_CreateObject();
    json_set_int(result, "job_id", id);
    json_set_bool(result, "replaced", true);
    return result;
}

static bool send_repeatable(Api *api, const char *method, const char *path, const cJSON *body, GError **error)
{
    g_autoptr(cJSON) reply = api_send(api, &(Request){method, path, .json = body, .resend_safe = true}, error);
    return reply != NULL;
}

bool job_reset(Api *api, gint64 id, const cJSON *settings, GError **error)
{
    g_autoptr(cJSON) body = cJSON_CreateObject(), permissions = cJSON_CreateObject();
    json_set_int(body, "job_id", id);
    cJSON *new_settings = json_set_copy(body, "new_settings", settings);
    json_set(permissions, "access_control_list",
             cJSON_DetachItemFromObjectCaseSensitive(new_settings, "access_control_list"));
    if (!send_repeatable(api, "POST", "/api/2.2/jobs/reset", body, error))
        return false;
    g_autofree char *path = g_strdup_printf("/api/2.0/permissions/jobs/%" G_GINT64_FORMAT, id);
    return !permissions->child || send_repeatable(api, "PATCH", path, permissions, error);
}

bool job_delete(Api *api, gint64 id, GError **error)
{
    g_autoptr(cJSON) body = cJSON_CreateObject();
    json_set_int(body, "job_id", id);
    g_autoptr(GError) cause = NULL;
    if (send_repeatable(api, "POST", "/api/2.2/jobs/delete", body, &cause) || error_is(cause, ERROR_NOT_FOUND))
        return true;
    return fail_with(error, &cause);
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
    json_set_copy(body, of_the_job ? "job_parameters" : "notebook_params", parameters);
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
        json_set_copy(body, "only", trigger->only);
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
