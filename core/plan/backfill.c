#include "plan/backfill.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "project/remembered.h"

#define MOST_NAMED 10

static Plan *plan_one_value(const char *key, const char *value, const RoundPlanner *planner,
                            const RunSettings *overrides, Sources *sources, GError **error)
{
    g_autoptr(cJSON) parameters =
        overrides->parameters ? cJSON_Duplicate(overrides->parameters, true) : cJSON_CreateObject();
    cJSON_AddStringToObject(parameters, key, value);
    RunSettings with_value = *overrides;
    with_value.parameters = parameters;
    return planner->plan(planner->data, &with_value, sources, error);
}

// The steps of all rounds may share a run, and then need keys of their own. If each round is a run, it
// keeps its keys, by which its tasks refer to each other.
static void mark_round(Plan *plan, guint round, const char *key, const char *value)
{
    bool keeps_keys = plan_is_one_run(plan);
    FOR_EACH (Step, step, plan->graph) {
        step->round = round;
        if (!step->id)
            continue;
        g_autofree char *plain_id = step->id;
        step->id = g_strdup_printf("%s[%s=%s]", plain_id, key, value);
        if (step->task_key && !keeps_keys) {
            g_free(step->task_key);
            step->task_key = task_key_for(step->id);
        }
    }
}

static void add_new_texts(GPtrArray *texts, const GPtrArray *more)
{
    FOR_EACH (const char, text, more)
        if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, NULL))
            g_ptr_array_add(texts, g_strdup(text));
}

// Moves the nodes of `round` to the end of `plan`.
static void append_round(Plan *plan, Plan *round)
{
    gsize count;
    g_autofree Step **nodes = (Step **)g_ptr_array_steal(round->graph, &count);
    for (gsize i = 0; i < count; i++) {
        nodes[i]->position = plan->graph->len;
        g_ptr_array_add(plan->graph, nodes[i]);
        if (nodes[i]->index == NOT_SELECTED)
            continue;
        nodes[i]->index = plan->steps->len;
        g_ptr_array_add(plan->steps, nodes[i]);
    }
    add_new_texts(plan->notes, round->notes);
    add_new_texts(plan->remarks, round->remarks);
    add_new_texts(plan->warnings, round->warnings);
}

Plan *backfill_plan(const Backfill *backfill, const RoundPlanner *planner, const RunSettings *overrides,
                    Sources *sources, GError **error)
{
    g_autoptr(Sources) remembered = sources_remembered(sources);
    g_autoptr(Plan) plan = NULL;
    for (guint round = 0; round < backfill->values->len; round++) {
        const char *value = backfill->values->pdata[round];
        g_autoptr(Plan) next = plan_one_value(backfill->key, value, planner, overrides, remembered, error);
        if (!next)
            return NULL;
        guint64 total = (guint64)next->steps->len * backfill->values->len;
        if (total > MOST_STEPS)
            return fail_null(error, ERROR_USAGE,
                             "--each: %u values for %u notebook%s make %" G_GUINT64_FORMAT
                             " steps, and the limit is %d. Split the values over several commands.",
                             backfill->values->len, next->steps->len, plural(next->steps->len), total, MOST_STEPS);
        next->is_backfill = true;
        mark_round(next, round, backfill->key, value);
        if (plan)
            append_round(plan, next);
        else
            plan = g_steal_pointer(&next);
    }
    return g_steal_pointer(&plan);
}

bool backfill_refuse_unread(const char *key, const GPtrArray *names, GError **error)
{
    g_autoptr(GPtrArray) distinct = g_ptr_array_new_with_free_func(g_free);
    add_new_texts(distinct, names);
    g_autofree char *list = text_join(distinct, ", ", MOST_NAMED);
    return fail(error, ERROR_USAGE,
                "--each %s: nothing that is selected reads it, so every value would do the same work. Use one of: %s\n"
                "If a library reads it, declare it in a notebook: dbutils.widgets.text(\"%s\", \"\")",
                key, list, key);
}
