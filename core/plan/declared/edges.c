#include "plan/declared/edges.h"

#include "base/each.h"
#include "base/text.h"

static Step *need_with_key(const Step *step, const char *key)
{
    FOR_EACH (Step, need, step->needs)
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

cJSON *declared_depends_on(const Step *step, GHashTable *in_run)
{
    cJSON *depends_on = cJSON_CreateArray();
    bool lacks_a_need = false;
    const cJSON *dependency;
    cJSON_ArrayForEach (dependency, step->declaration->depends_on) {
        const Step *need = need_with_key(step, json_text(dependency, "task_key"));
        if (g_hash_table_contains(in_run, need)) {
            add_unless_present(depends_on, dependency);
        } else {
            add_tasks_before(depends_on, need, in_run);
            lacks_a_need = true;
        }
    }
    // A step is never sent without the conditions that gate it.
    if (lacks_a_need)
        cJSON_ArrayForEach (dependency, step->declaration->gates)
            add_unless_present(depends_on, dependency);
    return depends_on;
}
