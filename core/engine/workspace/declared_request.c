#include "engine/workspace/declared_request.h"

#include "base/each.h"
#include "base/text.h"
#include "engine/workspace/tags.h"
#include "plan/declared/edges.h"

// By task key: each Step that the run has a task for.
static GHashTable *steps_in_run(const Invocation *invocation, const Submission *submission)
{
    GHashTable *by_key = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Attempt, attempt, submission->attempts)
        g_hash_table_insert(by_key, attempt->step->task_key, (Step *)attempt->step);
    g_autoptr(GHashTable) earlier = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *task;
    cJSON_ArrayForEach (task, json_get(submission->repair, "tasks"))
        g_hash_table_add(earlier, (char *)json_text_or(task, "task_key", ""));
    guint round = submission_first_step(submission)->round;
    FOR_EACH (Step, step, invocation->plan->steps)
        if (step->round == round && g_hash_table_contains(earlier, step->task_key))
            g_hash_table_insert(by_key, step->task_key, step);
    return by_key;
}

static void adapt_task(cJSON *task, const Step *step, GHashTable *in_run, const Clusters *clusters)
{
    cJSON *depends_on = json_set(task, "depends_on", declared_depends_on(step, in_run));
    if (!depends_on->child)
        json_remove(task, "depends_on run_if");
    cJSON *work = task_work(task);
    json_set_text(work, "existing_cluster_id", clusters_id_for(clusters, step));
    const cJSON *widgets = step->declaration->widgets;
    if (!widgets || !widgets->child)
        return;
    if (!json_get(work, "notebook_task.base_parameters"))
        json_set(work, "notebook_task.base_parameters", cJSON_CreateObject());
    json_merge(json_get(work, "notebook_task.base_parameters"), widgets);
}

static void keep_tasks(cJSON *tasks, GHashTable *steps, const Clusters *clusters)
{
    g_autoptr(GHashTable) in_run = g_hash_table_new(NULL, NULL);
    g_autoptr(GList) all = g_hash_table_get_values(steps);
    for (const GList *step = all; step; step = step->next)
        g_hash_table_add(in_run, step->data);
    for (cJSON *task = tasks->child, *next; task; task = next) {
        next = task->next;
        const Step *step = g_hash_table_lookup(steps, json_text_or(task, "task_key", ""));
        if (step)
            adapt_task(task, step, in_run, clusters);
        else
            cJSON_Delete(cJSON_DetachItemViaPointer(tasks, task));
    }
    cJSON *stand_in = declared_stand_in(tasks);
    if (stand_in)
        cJSON_AddItemToArray(tasks, stand_in);
}

// Removes the job's clusters or environments that none of the remaining tasks names by `key`.
static void drop_unused(cJSON *job, const char *list_name, const char *key)
{
    g_autoptr(GHashTable) used = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *task;
    cJSON_ArrayForEach (task, json_get(job, "tasks"))
        g_hash_table_add(used, (char *)json_text_or(task_work(task), key, ""));
    cJSON *list = json_get(job, list_name);
    for (cJSON *item = list ? list->child : NULL, *next; item; item = next) {
        next = item->next;
        if (!g_hash_table_contains(used, json_text_or(item, key, "")))
            cJSON_Delete(cJSON_DetachItemViaPointer(list, item));
    }
    if (list && !list->child)
        json_remove(job, list_name);
}

// The values are the defaults of our copy, so they hold for a repair too.
static void set_parameters(cJSON *job, const cJSON *values)
{
    cJSON *parameter;
    cJSON_ArrayForEach (parameter, json_get(job, "parameters")) {
        const cJSON *value = cJSON_GetObjectItemCaseSensitive(values, json_text_or(parameter, "name", ""));
        json_set_text(parameter, "default", cJSON_GetStringValue(value));
    }
}

// Those who have permissions on the declared job may view ours. We own it, and that must not be lowered.
static void add_viewers(cJSON *settings, const DeclaredJob *job)
{
    g_autoptr(cJSON) viewers = cJSON_CreateArray();
    const cJSON *permission;
    cJSON_ArrayForEach (permission, job->permissions) {
        if (declared_job_is_user(job, permission))
            continue;
        cJSON *viewer = cJSON_Duplicate(permission, true);
        json_remove(viewer, "level");
        json_set_text(viewer, "permission_level", "CAN_VIEW");
        cJSON_AddItemToArray(viewers, viewer);
    }
    if (viewers->child)
        json_set(settings, "access_control_list", g_steal_pointer(&viewers));
}

cJSON *declared_request(const DeclaredJob *job, const Invocation *invocation, const Submission *submission,
                        const Clusters *clusters)
{
    cJSON *settings = cJSON_Duplicate(job->settings, true);
    g_autoptr(GHashTable) steps = steps_in_run(invocation, submission);
    keep_tasks(json_get(settings, "tasks"), steps, clusters);
    drop_unused(settings, "job_clusters", "job_cluster_key");
    drop_unused(settings, "environments", "environment_key");
    set_parameters(settings, submission_first_step(submission)->declaration->job_parameters);
    add_viewers(settings, job);
    tag_tasks(json_get(settings, "tasks"), invocation, submission);
    return settings;
}
