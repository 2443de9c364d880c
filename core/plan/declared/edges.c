#include "plan/declared/edges.h"

#include "base/each.h"
#include "base/text.h"

cJSON *gates_beyond(const cJSON *gates, const cJSON *dependency, const cJSON *gates_of_need)
{
    cJSON *further = cJSON_CreateArray();
    if (json_get(dependency, "outcome") && !json_contains(gates, dependency))
        cJSON_AddItemToArray(further, cJSON_Duplicate(dependency, true));
    const cJSON *gate;
    cJSON_ArrayForEach (gate, gates_of_need)
        if (!json_contains(gates, gate))
            cJSON_AddItemToArray(further, cJSON_Duplicate(gate, true));
    return further;
}

static Step *step_with_key(const GPtrArray *steps, const char *key)
{
    FOR_EACH (Step, need, steps)
        if (streq(need->task_key, key))
            return need;
    return NULL;
}

static void add_unless_present(cJSON *depends_on, const cJSON *dependency)
{
    if (!json_contains(depends_on, dependency))
        cJSON_AddItemToArray(depends_on, cJSON_Duplicate(dependency, true));
}

// In place of a need that is not in the run come the nearest tasks before it that are. An edge to a condition names an
// outcome, and so says more than "afterwards". Conditions are therefore passed through here.
static void add_tasks_before(cJSON *depends_on, const Step *absent, GHashTable *in_run)
{
    g_autoptr(GHashTable) candidates = g_hash_table_new(NULL, NULL);
    GHashTableIter all;
    void *member;
    for (g_hash_table_iter_init(&all, in_run); g_hash_table_iter_next(&all, &member, NULL);)
        if (!((const Step *)member)->declaration->is_condition)
            g_hash_table_add(candidates, member);
    g_autoptr(GPtrArray) nearest = step_needs_among(absent, candidates);
    FOR_EACH (const Step, earlier, nearest) {
        g_autoptr(cJSON) dependency = cJSON_CreateObject();
        json_set_text(dependency, "task_key", earlier->task_key);
        add_unless_present(depends_on, dependency);
    }
}

// Whether all the entries of `depends_on` could be ruled out while the step's own gates are open.
static bool could_be_ruled_out(const Step *step, const cJSON *depends_on, GHashTable *in_run)
{
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    GHashTableIter all;
    void *member;
    for (g_hash_table_iter_init(&all, in_run); g_hash_table_iter_next(&all, &member, NULL);)
        g_ptr_array_add(steps, member);
    const cJSON *dependency;
    cJSON_ArrayForEach (dependency, depends_on) {
        const Declaration *need = step_with_key(steps, json_text(dependency, "task_key"))->declaration;
        g_autoptr(cJSON) further = gates_beyond(step->declaration->gates, dependency, need->gates);
        if (!need->has_other_gates && !further->child)
            return false;
    }
    return depends_on->child != NULL;
}

static cJSON *wait_for_stand_in(void)
{
    cJSON *dependency = cJSON_CreateObject();
    json_set_text(dependency, "task_key", STAND_IN_KEY);
    json_set_text(dependency, "outcome", "true");
    return dependency;
}

cJSON *declared_depends_on(const Step *step, GHashTable *in_run)
{
    cJSON *depends_on = cJSON_CreateArray();
    bool lacks_a_need = false;
    const cJSON *dependency;
    cJSON_ArrayForEach (dependency, step->declaration->depends_on) {
        const Step *need = step_with_key(step->needs, json_text(dependency, "task_key"));
        if (g_hash_table_contains(in_run, need)) {
            add_unless_present(depends_on, dependency);
        } else {
            add_tasks_before(depends_on, need, in_run);
            lacks_a_need = true;
        }
    }
    if (!lacks_a_need)
        return depends_on;
    // A step is never sent without the conditions that gate it.
    cJSON_ArrayForEach (dependency, step->declaration->gates)
        add_unless_present(depends_on, dependency);
    if (could_be_ruled_out(step, depends_on, in_run))
        cJSON_AddItemToArray(depends_on, wait_for_stand_in());
    return depends_on;
}

cJSON *declared_stand_in(const cJSON *tasks)
{
    g_autoptr(cJSON) dependency = wait_for_stand_in();
    const cJSON *task;
    cJSON_ArrayForEach (task, tasks) {
        if (!json_contains(json_get(task, "depends_on"), dependency))
            continue;
        cJSON *stand_in = cJSON_CreateObject();
        json_set_text(stand_in, "task_key", STAND_IN_KEY);
        json_set_text(stand_in, "description", "Stands for the tasks that were left out of this run");
        json_set(stand_in, "condition_task", cJSON_Parse("{\"op\": \"EQUAL_TO\", \"left\": \"1\", \"right\": \"1\"}"));
        return stand_in;
    }
    return NULL;
}
