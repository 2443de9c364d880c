#include "engine/workspace/tags.h"

#include "api/runs.h"
#include "base/each.h"
#include "base/text.h"
#include "bundle/job.h"
#include "engine/workspace/saved_job.h"

#include <fnmatch.h>
#include <string.h>

// The API can't find a run by its token, so a one-time run's name ends in the token's first characters. A saved job's
// runs all have the job's name, so there each task's description does.
#define TAG_FORMAT " [dbr-%.8s]"
#define ANY_TAG "* \\[dbr-????????]"

#define LONGEST_DESCRIPTION 900

// Other machines find the runs of an invocation that is on record by its id.
char *tag_text(const char *text, const Invocation *invocation, const char *token)
{
    if (!invocation->shared_folder)
        return g_strdup_printf("%s" TAG_FORMAT, text, token);
    return g_strdup_printf("%s (%s)" TAG_FORMAT, text, invocation->id, token);
}

// A run keeps its tag through its repairs.
static const char *token_of_run(const Submission *submission)
{
    return json_text_or(submission->repair, "token", submission->token);
}

void tag_tasks(cJSON *tasks, const Invocation *invocation, const Submission *submission)
{
    cJSON *task;
    cJSON_ArrayForEach (task, tasks) {
        g_autofree char *own =
            text_one_line(json_text_or(task, "description", "Sent by databricks-run"), LONGEST_DESCRIPTION);
        g_autofree char *description = tag_text(own, invocation, token_of_run(submission));
        json_set_text(task, "description", description);
    }
}

static bool has_tag(const char *text, const char *token)
{
    if (!text)
        return false;
    if (!token)
        return fnmatch(ANY_TAG, text, 0) == 0;
    g_autofree char *tag = g_strdup_printf(TAG_FORMAT, token);
    return g_str_has_suffix(text, tag);
}

static const cJSON *first_task(const cJSON *run)
{
    return cJSON_GetArrayItem(json_get(run, "tasks"), 0);
}

// A job's run has the job's name.
static bool is_run_of_our_job(const cJSON *run)
{
    return json_is(run, "run_type", "JOB_RUN") && fnmatch(JOB_NAME_PATTERN, json_text_or(run, "run_name", ""), 0) == 0;
}

static bool run_has_tag(const cJSON *run, const char *token)
{
    return has_tag(json_text(run, "run_name"), token) || has_tag(json_text(first_task(run), "description"), token);
}

bool run_is_ours(const cJSON *run)
{
    return run_has_tag(run, NULL) || is_run_of_our_job(run);
}

char *task_parameters_digest(const cJSON *run, const cJSON *task)
{
    g_autoptr(cJSON) parameters = cJSON_CreateObject();
    json_merge(parameters, json_get(task_work(task), "notebook_task.base_parameters"));
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, json_get(run, "job_parameters")) {
        const char *name = json_text_or(parameter, "name", "");
        cJSON_DeleteItemFromObjectCaseSensitive(parameters, name);
        cJSON_AddStringToObject(parameters, name, json_text_or(parameter, "default", ""));
    }
    return parameters_digest(parameters);
}

static bool first_task_does_step(const cJSON *run, const Step *step)
{
    if (!json_is(first_task(run), "task_key", step->task_key))
        return false;
    g_autofree char *digest = task_parameters_digest(run, first_task(run));
    return streq(digest, step->parameters_digest);
}

bool run_is_of(const cJSON *run, const Submission *submission)
{
    if (submission->run_id)
        return json_int(run, "run_id") == submission->run_id;
    if (run_has_tag(run, NULL))
        return run_has_tag(run, submission->token);
    // The workspace may leave out the descriptions. No two active runs do the same work, so that will do instead.
    if (submission->kind == SUBMISSION_ONE_TIME || !is_run_of_our_job(run) || run_has_ended(run))
        return false;
    FOR_EACH (const Attempt, attempt, submission->attempts)
        if (first_task_does_step(run, attempt->step))
            return true;
    return false;
}

bool run_belongs_to(const cJSON *run, const Invocation *invocation)
{
    FOR_EACH (const Submission, submission, invocation->submissions)
        if (run_is_of(run, submission))
            return true;
    return false;
}

// The server may add parameters, and may fill in references such as {{job.id}}.
bool task_has_other_parameters(const cJSON *task, const Step *step)
{
    const cJSON *seen = json_get(task, "notebook_task.base_parameters"), *sent;
    cJSON_ArrayForEach (sent, json_get(step->task, "notebook_task.base_parameters")) {
        const char *value = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(seen, sent->string));
        if (value && cJSON_IsString(sent) && !strstr(sent->valuestring, "{{") && !streq(value, sent->valuestring))
            return true;
    }
    return false;
}

bool task_has_tag(const cJSON *task)
{
    return has_tag(json_text(task, "description"), NULL);
}

bool task_has_tag_of(const cJSON *task, const Submission *submission)
{
    return has_tag(json_text(task, "description"), token_of_run(submission));
}
