#include "engine/workspace/request.h"

#include "api/runs.h"
#include "base/each.h"
#include "base/text.h"
#include "engine/workspace/ordering.h"
#include "engine/workspace/saved_job.h"
#include "engine/workspace/tags.h"

#include <string.h>

#define LONGEST_TITLE 500

// `retries` are those that the server is to make.
static cJSON *describe_task(const Step *step, const Clusters *clusters, int retries)
{
    cJSON *task = cJSON_CreateObject();
    json_set_text(task, "task_key", step->task_key);
    json_merge(task, step->task);
    json_set_text(task, "existing_cluster_id", clusters_id_for(clusters, step));
    json_set_copy(task, "new_cluster", step->compute.new_cluster);
    json_set_int(task, "timeout_seconds", step->timeout / SECOND);
    json_set_int(task, "max_retries", retries);
    if (retries > 0)
        json_set_bool(task, "retry_on_timeout", true);
    // Serverless compute would otherwise retry by itself, and so run the notebook twice.
    if (step->compute.serverless)
        json_set_bool(task, "disable_auto_optimization", true);
    return task;
}

static void add_dependency(cJSON *task, const char *key)
{
    json_set_text(json_append_object(json_array_at(task, "depends_on")), "task_key", key);
}

// `waits` is what ordering_link() gave for the tasks' steps.
static void link_tasks(cJSON *tasks, const GPtrArray *waits)
{
    cJSON *task = tasks->child;
    FOR_EACH (const GPtrArray, earlier, waits) {
        FOR_EACH (const Step, step, earlier)
            add_dependency(task, step->task_key);
        task = task->next;
    }
}

static cJSON *describe_attempts(const Plan *plan, const Submission *submission, const Clusters *clusters)
{
    cJSON *tasks = cJSON_CreateArray();
    g_autofree Millis *durations = g_new(Millis, submission->attempts->len);
    FOR_EACH (const Attempt, attempt, submission->attempts) {
        cJSON_AddItemToArray(tasks, describe_task(attempt->step, clusters, attempt->engine_retries));
        durations[attempt->position] = attempt->expected;
    }
    g_autoptr(GPtrArray) steps = submission_steps(submission);
    g_autoptr(GPtrArray) waits = ordering_link(steps, durations, submission->jobs, plan_is_one_run(plan));
    link_tasks(tasks, waits);
    return tasks;
}

// A limit under `submit` is meant for each notebook's run, unless the user asked for a single run.
static void move_timeout_to_tasks(cJSON *run)
{
    gint64 limit = json_int(run, "timeout_seconds");
    cJSON_DeleteItemFromObjectCaseSensitive(run, "timeout_seconds");
    cJSON *task;
    cJSON_ArrayForEach (task, json_get(run, "tasks")) {
        gint64 own = json_int(task, "timeout_seconds");
        if (limit > 0 && (own == 0 || own > limit))
            json_set_int(task, "timeout_seconds", limit);
    }
}

// What a one-time run and a job have in common. It takes the tasks.
static cJSON *describe_run(const Invocation *invocation, cJSON *tasks)
{
    cJSON *run = cJSON_CreateObject();
    // A workspace that is at its limit of runs then makes this one wait, instead of refusing it.
    json_set_bool(run, "queue.enabled", true);
    json_merge(run, invocation->plan->run_settings);
    json_set(run, "tasks", tasks);
    if (tasks->child->next && !json_true(invocation->command, "single_run"))
        move_timeout_to_tasks(run);
    return run;
}

// "databricks-run dev: bronze/a and 2 more (20270131-093000-250a1f) [dbr-1a2b3c4d]"
static char *name_run(const Invocation *invocation, const Submission *submission)
{
    const char *chosen = json_text_or(invocation->plan->run_settings, "run_name", NULL);
    g_autoptr(GString) title = g_string_new(chosen ? chosen : "databricks-run");
    if (!chosen && invocation->env)
        g_string_append_printf(title, " %s", invocation->env);
    g_string_append_printf(title, ": %s", submission_first_step(submission)->id);
    if (submission->attempts->len > 1)
        g_string_append_printf(title, " and %u more", submission->attempts->len - 1);
    g_autofree char *short_title = text_one_line(title->str, LONGEST_TITLE);
    return tag_text(short_title, invocation, submission->token);
}

cJSON *request_for_submit(const Invocation *invocation, const Submission *submission, const Clusters *clusters)
{
    cJSON *body = describe_run(invocation, describe_attempts(invocation->plan, submission, clusters));
    g_autofree char *name = name_run(invocation, submission);
    json_set_text(body, "run_name", name);
    json_set_text(body, "idempotency_token", submission->token);
    return body;
}

// The key of the job cluster with that specification, which is added if it is new.
static const char *job_cluster_for(cJSON *job, const cJSON *new_cluster)
{
    cJSON *job_clusters = json_array_at(job, "job_clusters");
    cJSON *entry;
    cJSON_ArrayForEach (entry, job_clusters)
        if (cJSON_Compare(json_get(entry, "new_cluster"), new_cluster, true))
            return json_text(entry, "job_cluster_key");
    entry = json_append_object(job_clusters);
    g_autofree char *key = g_strdup_printf("cluster_%d", cJSON_GetArraySize(job_clusters));
    json_set_text(entry, "job_cluster_key", key);
    json_set_copy(entry, "new_cluster", new_cluster);
    return json_text(entry, "job_cluster_key");
}

// Makes a one-time run's fields those of a job, in which the tasks with the same `new_cluster` share one.
static void turn_into_job(cJSON *run)
{
    cJSON_DeleteItemFromObjectCaseSensitive(run, "run_name");
    cJSON *task;
    cJSON_ArrayForEach (task, json_get(run, "tasks")) {
        g_autoptr(cJSON) new_cluster = cJSON_DetachItemFromObjectCaseSensitive(task, "new_cluster");
        if (new_cluster)
            json_set_text(task, "job_cluster_key", job_cluster_for(run, new_cluster));
    }
}

// By task key: the latest Attempt of each step of the submission's round.
static GHashTable *attempts_by_key(const Invocation *invocation, const Submission *submission)
{
    guint round = submission_first_step(submission)->round;
    GHashTable *by_key = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Attempt, attempt, invocation->attempts)
        if (attempt->step->round == round)
            g_hash_table_insert(by_key, attempt->step->task_key, attempt);
    return by_key;
}

static bool has_dependency(const cJSON *task, const char *key)
{
    const cJSON *dependency;
    cJSON_ArrayForEach (dependency, json_get(task, "depends_on"))
        if (json_is(dependency, "task_key", key))
            return true;
    return false;
}

// A task keeps its edges to the tasks that have succeeded and stay so, whose values it may read. The edges among those
// that run again are made anew. An edge to one that has failed and stays so would keep the task from running.
static void keep_dependencies(cJSON *task, const cJSON *before, GHashTable *attempts)
{
    const cJSON *dependency;
    cJSON_ArrayForEach (dependency, json_get(before, "depends_on")) {
        const char *key = json_text_or(dependency, "task_key", "");
        const Attempt *other = g_hash_table_lookup(attempts, key);
        bool is_kept = other && status_is_success(other->outcome.status);
        if (is_kept && !has_dependency(task, key))
            add_dependency(task, key);
    }
}

// A repair uses the job's present settings, so the job must have all the tasks of the run, and not only those to rerun.
static cJSON *describe_repair(const Invocation *invocation, const Submission *submission, const Clusters *clusters)
{
    g_autoptr(cJSON) reruns = describe_attempts(invocation->plan, submission, clusters);
    g_autoptr(GHashTable) attempts = attempts_by_key(invocation, submission);
    cJSON *tasks = cJSON_CreateArray();
    const cJSON *before;
    cJSON_ArrayForEach (before, json_get(submission->repair, "tasks")) {
        const Attempt *attempt = g_hash_table_lookup(attempts, json_text_or(before, "task_key", ""));
        if (!attempt)
            continue;
        bool is_rerun = attempt->submission == submission;
        cJSON *task = is_rerun ? cJSON_Duplicate(cJSON_GetArrayItem(reruns, (int)attempt->position), true)
                               : describe_task(attempt->step, clusters, 0);
        if (!is_rerun) // its cluster was not looked up, since it is not needed
            json_set_text(task, "existing_cluster_id", json_text(before, "existing_cluster_id"));
        keep_dependencies(task, before, attempts);
        cJSON_AddItemToArray(tasks, task);
    }
    return tasks;
}

cJSON *request_job_settings(const Invocation *invocation, const Submission *submission, const Clusters *clusters)
{
    cJSON *tasks = submission->kind == SUBMISSION_REPAIR ? describe_repair(invocation, submission, clusters)
                                                         : describe_attempts(invocation->plan, submission, clusters);
    tag_tasks(tasks, invocation, submission);
    cJSON *job = describe_run(invocation, tasks);
    turn_into_job(job);
    return job;
}

cJSON *request_standalone_job(const Plan *plan, const Clusters *clusters)
{
    cJSON *job = cJSON_CreateObject();
    json_merge(job, plan->run_settings);
    cJSON *tasks = json_set(job, "tasks", cJSON_CreateArray());
    FOR_EACH (const Step, step, plan->steps)
        cJSON_AddItemToArray(tasks, describe_task(step, clusters, step->retries));
    g_autoptr(GPtrArray) waits = ordering_link(plan->steps, NULL, 0, false);
    link_tasks(tasks, waits);
    turn_into_job(job);
    return job;
}
