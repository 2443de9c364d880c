#include "plan/declared/task_graph.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/declared/edges.h"

#define MOST_IN_CYCLE_SHOWN 10

static void job_task_free(JobTask *task)
{
    g_ptr_array_unref(task->needs);
    g_ptr_array_unref(task->companions);
    cJSON_Delete(task->gates);
    cJSON_Delete(task->parameters);
    g_free(task->notebook);
    g_free(task);
}

void task_graph_free(TaskGraph *graph)
{
    g_ptr_array_unref(graph->tasks);
    g_hash_table_unref(graph->by_key);
    g_free(graph);
}

const char *job_task_run_if(const JobTask *task)
{
    const char *run_if = json_text_or(task->settings, "run_if", "ALL_SUCCESS");
    return streq(run_if, "ALL_SUCCESS") || task->needs->len == 0 ? NULL : run_if;
}

static bool add_tasks(TaskGraph *graph, const DeclaredJob *job, GError **error)
{
    if (job->tasks->len > MOST_TASKS_IN_A_RUN)
        return fail(error, ERROR_CONFIG, "%s: a job takes at most %d tasks, and this one has %u. Split it.",
                    job->origin, MOST_TASKS_IN_A_RUN, job->tasks->len);
    const cJSON *settings = json_get(job->settings, "tasks")->child;
    const cJSON *as_declared = json_get(job->as_declared, "tasks")->child;
    FOR_EACH (const DeclaredTask, declared, job->tasks) {
        if (g_hash_table_contains(graph->by_key, declared->key))
            return fail(error, ERROR_CONFIG, "%s: another task has the key '%s' too. Rename one.", declared->origin,
                        declared->key);
        JobTask *task = g_new(JobTask, 1);
        *task = (JobTask){declared, settings, as_declared, g_ptr_array_new(), .companions = g_ptr_array_new()};
        g_hash_table_insert(graph->by_key, (char *)declared->key, task);
        settings = settings->next;
        as_declared = as_declared->next;
    }
    return true;
}

static bool find_needs(const TaskGraph *graph, JobTask *task, GError **error)
{
    const cJSON *dependency;
    cJSON_ArrayForEach (dependency, json_get(task->settings, "depends_on")) {
        const char *key = json_text_or(dependency, "task_key", "");
        JobTask *need = g_hash_table_lookup(graph->by_key, key);
        if (!need)
            return fail(error, ERROR_CONFIG, "%s: the task %s depends on '%s', and the job has no such task.",
                        task->declared->origin, task->declared->key, key);
        g_ptr_array_add(task->needs, need);
    }
    return true;
}

// All that a task waits for along one entry of its `depends_on`.
static bool edge_has_gate(const cJSON *dependency, const JobTask *need, const cJSON *gate)
{
    return cJSON_Compare(dependency, gate, true) || json_contains(need->gates, gate);
}

// A task is ruled out if all its needs are.
static bool gates_every_edge(const JobTask *task, const cJSON *gate)
{
    const cJSON *dependency = json_get(task->settings, "depends_on")->child;
    FOR_EACH (const JobTask, need, task->needs) {
        if (!edge_has_gate(dependency, need, gate))
            return false;
        dependency = dependency->next;
    }
    return true;
}

static void find_gates(JobTask *task)
{
    task->gates = cJSON_CreateArray();
    if (task->needs->len == 0)
        return;
    const JobTask *first = task->needs->pdata[0];
    const cJSON *gate;
    cJSON_ArrayForEach (gate, first->gates)
        if (task->needs->len == 1 || gates_every_edge(task, gate))
            cJSON_AddItemToArray(task->gates, cJSON_Duplicate(gate, true));
    cJSON_ArrayForEach (gate, json_get(task->settings, "depends_on")) {
        bool decides = json_get(gate, "outcome") && (!job_task_run_if(task) || gates_every_edge(task, gate));
        if (decides && !json_contains(task->gates, gate))
            cJSON_AddItemToArray(task->gates, cJSON_Duplicate(gate, true));
    }
}

bool job_task_has_uncertain_need(const JobTask *task)
{
    FOR_EACH (const JobTask, need, task->needs)
        if (need->gates->child || need->has_other_gates || json_get(need->settings, "condition_task"))
            return true;
    return false;
}

// Whether one of its needs is sure not to be ruled out, unless one of the task's own gates is closed. That is also so
// where two of them are the branches of one condition.
static bool has_certain_need(const JobTask *task)
{
    if (task->needs->len == 1)
        return !((const JobTask *)task->needs->pdata[0])->has_other_gates;
    g_autoptr(cJSON) branches = cJSON_CreateArray();
    const cJSON *dependency = json_get(task->settings, "depends_on")->child;
    FOR_EACH (const JobTask, need, task->needs) {
        g_autoptr(cJSON) further = gates_beyond(task->gates, dependency, need->gates);
        dependency = dependency->next;
        if (need->has_other_gates || cJSON_GetArraySize(further) > 1)
            continue;
        if (!further->child)
            return true;
        cJSON *gate = cJSON_Duplicate(further->child, true);
        cJSON_AddItemToArray(branches, gate);
        json_set_text(further->child, "outcome", json_is(gate, "outcome", "true") ? "false" : "true");
        if (json_contains(branches, further->child))
            return true;
    }
    return false;
}

// Its needs have been through this already.
static void find_when_it_runs(JobTask *task)
{
    find_gates(task);
    bool all_needs_follow_failure = task->needs->len > 0;
    task->is_disabled = json_true(task->settings, "disabled");
    FOR_EACH (const JobTask, need, task->needs) {
        all_needs_follow_failure &= need->follows_failure;
        task->is_disabled |= need->is_disabled;
    }
    task->follows_failure =
        all_needs_follow_failure || text_in(job_task_run_if(task), "ALL_FAILED AT_LEAST_ONE_FAILED");
    task->has_other_gates = task->follows_failure || (task->needs->len > 0 && !has_certain_need(task));
}

static bool fail_with_cycle(const JobTask *task, GPtrArray *path, guint start, GError **error)
{
    g_ptr_array_remove_range(path, 0, start);
    g_ptr_array_add(path, (char *)task->declared->key);
    g_autofree char *cycle = text_join(path, " needs ", MOST_IN_CYCLE_SHOWN);
    return fail(error, ERROR_CONFIG, "%s: `depends_on` forms a cycle: %s. Remove one of these.", task->declared->origin,
                cycle);
}

// Appends the task after all that it needs. `path` has the keys of the tasks that are waiting for this one.
static bool place(TaskGraph *graph, JobTask *task, GPtrArray *path, GError **error)
{
    if (task->gates) // it has been placed
        return true;
    guint start;
    if (g_ptr_array_find(path, task->declared->key, &start))
        return fail_with_cycle(task, path, start, error);
    if (!find_needs(graph, task, error))
        return false;
    g_ptr_array_add(path, (char *)task->declared->key);
    FOR_EACH (JobTask, need, task->needs)
        if (!place(graph, need, path, error))
            return false;
    g_ptr_array_remove_index(path, path->len - 1);
    find_when_it_runs(task);
    g_ptr_array_add(graph->tasks, task);
    return true;
}

TaskGraph *task_graph_new(const DeclaredJob *job, GError **error)
{
    g_autoptr(TaskGraph) graph = g_new(TaskGraph, 1);
    graph->tasks = g_ptr_array_new();
    graph->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)job_task_free);
    if (!add_tasks(graph, job, error))
        return NULL;
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    FOR_EACH (const DeclaredTask, declared, job->tasks)
        if (!place(graph, g_hash_table_lookup(graph->by_key, declared->key), path, error))
            return NULL;
    return g_steal_pointer(&graph);
}

void task_graph_add_needs(const TaskGraph *graph, GHashTable *set)
{
    for (guint i = graph->tasks->len; i-- > 0;) {
        const JobTask *task = graph->tasks->pdata[i];
        if (g_hash_table_contains(set, task))
            FOR_EACH (JobTask, need, task->needs)
                g_hash_table_add(set, need);
    }
}

void task_graph_add_followers(const TaskGraph *graph, GHashTable *set)
{
    FOR_EACH (JobTask, task, graph->tasks)
        FOR_EACH (const JobTask, need, task->needs)
            if (g_hash_table_contains(set, need))
                g_hash_table_add(set, task);
}
