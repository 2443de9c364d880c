// Seeded random plans, for the tests of what works on one.
#pragma once

#include "base/each.h"
#include "plan/step.h"

static inline bool one_in(GRand *chance, int odds)
{
    return g_rand_int_range(chance, 0, odds) == 0;
}

// Appends a node that is a step of that number, or a join if the number is negative.
static inline Step *add_node(Plan *plan, int number, bool selected)
{
    g_autofree char *id = number < 0 ? NULL : g_strdup_printf("n%d", number);
    Step *step = plan_add(plan, id, id && selected);
    if (!id)
        return step;
    step->notebook = g_strdup(id);
    step->path = g_strconcat("/shop/", id, NULL);
    step->task_key = task_key_for(id);
    step->parameters_digest = parameters_digest(NULL);
    g_ptr_array_add(step->code, g_strdup(id));
    return step;
}

// A graph of up to `most` nodes, with joins and unselected steps among them. The last is a selected step.
static inline Plan *random_plan(GRand *chance, int most)
{
    Plan *plan = plan_new();
    double density = g_rand_double(chance) * 0.4;
    int count = g_rand_int_range(chance, 1, most + 1);
    for (int number = 0; number < count; number++) {
        bool is_last = number == count - 1;
        Step *step = add_node(plan, !is_last && one_in(chance, 10) ? -1 : number, is_last || !one_in(chance, 10));
        for (guint i = 0; i < step->position; i++)
            if (g_rand_double(chance) < density)
                g_ptr_array_add(step->needs, plan->graph->pdata[i]);
    }
    return plan;
}

// Whether a step needs a node, however indirectly.
static inline bool needs_at_all(const Step *step, const Step *node)
{
    FOR_EACH (const Step, need, step->needs)
        if (need == node || (need->position > node->position && needs_at_all(need, node)))
            return true;
    return false;
}
