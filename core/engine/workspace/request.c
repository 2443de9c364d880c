#include "engine/workspace/request.h"

#include "base/each.h"
#include "base/text.h"

#include <fnmatch.h>

// The API can't find a run by its token, so the name ends in the token's first characters.
#define TAG_FORMAT " [dbr-%.8s]"
#define ANY_TAG "* \\[dbr-????????]"
#define LONGEST_TITLE 500

static cJSON *describe_task(const Step *step, const Clusters *clusters)
{
    cJSON *task = cJSON_CreateObject();
    json_set_text(task, "task_key", step->task_key);
    json_merge(task, step->task);
    json_set_text(task, "existing_cluster_id", clusters_id_for(clusters, step));
    json_set(task, "new_cluster", cJSON_Duplicate(step->compute.new_cluster, true));
    json_set_int(task, "timeout_seconds", step->timeout / SECOND);
    // A retry by the server would run the notebook twice.
    json_set_int(task, "max_retries", 0);
    if (step->compute.serverless)
        json_set(task, "disable_auto_optimization", cJSON_CreateTrue());
    return task;
}

static void add_dependency(cJSON *task, const Step *need)
{
    cJSON *depends_on = json_get(task, "depends_on");
    if (!depends_on)
        depends_on = json_set(task, "depends_on", cJSON_CreateArray());
    json_set_text(json_append_object(depends_on), "task_key", need->task_key);
}

cJSON *request_tasks(const GPtrArray *steps, const Clusters *clusters, bool graph)
{
    cJSON *tasks = cJSON_CreateArray();
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    const Step *previous = NULL;
    FOR_EACH (Step, step, steps) {
        cJSON *task = describe_task(step, clusters);
        cJSON_AddItemToArray(tasks, task);
        if (previous && graph) {
            g_autoptr(GPtrArray) needs = step_needs_among(step, members);
            FOR_EACH (const Step, need, needs)
                add_dependency(task, need);
        } else if (previous) {
            add_dependency(task, previous);
        }
        g_hash_table_add(members, step);
        previous = step;
    }
    return tasks;
}

// "databricks-run dev: bronze/a and 2 more [dbr-1a2b3c4d]"
static char *name_run(const Invocation *invocation, const Submission *submission)
{
    const char *chosen = json_text_or(invocation->plan->run_settings, "run_name", NULL);
    g_autoptr(GString) title = g_string_new(chosen ? chosen : "databricks-run");
    if (!chosen && invocation->env)
        g_string_append_printf(title, " %s", invocation->env);
    const Attempt *first = submission->attempts->pdata[0];
    g_string_append_printf(title, ": %s", first->step->id);
    if (submission->attempts->len > 1)
        g_string_append_printf(title, " and %u more", submission->attempts->len - 1);
    g_autofree char *short_title = text_one_line(title->str, LONGEST_TITLE);
    return g_strdup_printf("%s" TAG_FORMAT, short_title, submission->token);
}

cJSON *request_for_submit(const Invocation *invocation, const Submission *submission, const Clusters *clusters,
                          bool graph)
{
    cJSON *body = cJSON_CreateObject();
    // A workspace that is at its limit of runs then makes this one wait, instead of refusing it.
    json_set(body, "queue.enabled", cJSON_CreateTrue());
    json_merge(body, invocation->plan->run_settings);
    g_autofree char *name = name_run(invocation, submission);
    json_set_text(body, "run_name", name);
    json_set_text(body, "idempotency_token", submission->token);
    g_autoptr(GPtrArray) steps = submission_steps(submission);
    json_set(body, "tasks", request_tasks(steps, clusters, graph));
    return body;
}

bool run_is_ours(const cJSON *run, const char *token)
{
    const char *name = json_text_or(run, "run_name", "");
    if (!token)
        return fnmatch(ANY_TAG, name, 0) == 0;
    g_autofree char *tag = g_strdup_printf(TAG_FORMAT, token);
    return g_str_has_suffix(name, tag);
}
