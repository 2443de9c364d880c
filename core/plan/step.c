#include "plan/step.h"

#include "base/each.h"

static void step_free(Step *step)
{
    g_free(step->id);
    g_free(step->notebook);
    g_ptr_array_unref(step->needs);
    g_free(step->barrier);
    g_ptr_array_unref(step->code);
    g_free(step->source_digest);
    g_free(step->launched_digest);
    g_free(step);
}

static void left_out_free(LeftOut *left_out)
{
    g_free(left_out->name);
    g_free(left_out->reason);
    g_free(left_out);
}

Plan *plan_new(void)
{
    Plan *plan = g_new0(Plan, 1);
    plan->graph = g_ptr_array_new_with_free_func((GDestroyNotify)step_free);
    plan->steps = g_ptr_array_new();
    plan->left_out = g_ptr_array_new_with_free_func((GDestroyNotify)left_out_free);
    plan->notes = g_ptr_array_new_with_free_func(g_free);
    plan->warnings = g_ptr_array_new_with_free_func(g_free);
    return plan;
}

void plan_free(Plan *plan)
{
    g_ptr_array_unref(plan->steps);
    g_ptr_array_unref(plan->graph);
    g_ptr_array_unref(plan->left_out);
    g_ptr_array_unref(plan->notes);
    g_ptr_array_unref(plan->warnings);
    g_free(plan);
}

Step *plan_add(Plan *plan, const char *id, bool selected)
{
    Step *step = g_new0(Step, 1);
    step->id = g_strdup(id);
    step->position = plan->graph->len;
    step->index = selected ? plan->steps->len : NOT_SELECTED;
    step->needs = g_ptr_array_new();
    step->code = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(plan->graph, step);
    if (selected)
        g_ptr_array_add(plan->steps, step);
    return step;
}

void plan_leave_out(Plan *plan, const char *name, const char *reason)
{
    LeftOut *left_out = g_new(LeftOut, 1);
    left_out->name = g_strdup(name);
    left_out->reason = g_strdup(reason);
    g_ptr_array_add(plan->left_out, left_out);
}

// The ways in which a step may wait for an earlier node. Several can hold at once.
enum {
    WAITS_DIRECTLY = 1,      // with at most joins in between
    WAITS_BY_UNSELECTED = 2, // by way of a step that is not selected
    WAITS_BY_SELECTED = 4,   // by way of a selected step, which does the waiting for it
};

// The nodes that a walk from one step has come to. Both arrays are by position.
typedef struct {
    const Step **nodes;
    guint8 *ways;
    guint open; // how many nodes are still to be visited that may add to the result
} NeedsWalk;

// Naming what a selected need already waits for would make the lists quadratic when a whole layer is excluded.
static bool adds_to_result(guint ways)
{
    return (ways & WAITS_DIRECTLY) || ways == WAITS_BY_UNSELECTED;
}

static void reach_needs(NeedsWalk *walk, const Step *node, guint ways)
{
    FOR_EACH (const Step, need, node->needs) {
        guint8 *known = &walk->ways[need->position];
        walk->open -= adds_to_result(*known);
        *known |= ways;
        walk->open += adds_to_result(*known);
        walk->nodes[need->position] = need;
    }
}

// The ways in which the step waits for a node's needs, given those in which it waits for the node.
static guint ways_beyond(const Step *node, guint ways)
{
    if (!node->id)
        return ways;
    if (node->index != NOT_SELECTED || (ways & WAITS_BY_SELECTED))
        return WAITS_BY_SELECTED;
    return WAITS_BY_UNSELECTED;
}

static bool needs_only_selected(const Step *step)
{
    FOR_EACH (const Step, need, step->needs)
        if (need->index == NOT_SELECTED)
            return false;
    return true;
}

static int compare_positions(const void *a, const void *b)
{
    return (int)(*(Step *const *)a)->position - (int)(*(Step *const *)b)->position;
}

// Needs come earlier in the graph, so one pass backwards sees every way to a node before it visits the node.
static void walk_needs(const Step *step, GPtrArray *selected)
{
    g_autofree const Step **nodes = g_new(const Step *, step->position);
    g_autofree guint8 *ways = g_new0(guint8, step->position);
    NeedsWalk walk = {nodes, ways};
    reach_needs(&walk, step, WAITS_DIRECTLY);
    for (guint position = step->position; position-- > 0 && walk.open > 0;) {
        if (!ways[position])
            continue;
        const Step *node = nodes[position];
        if (adds_to_result(ways[position])) {
            walk.open--;
            if (node->index != NOT_SELECTED)
                g_ptr_array_add(selected, (Step *)node);
        }
        reach_needs(&walk, node, ways_beyond(node, ways[position]));
    }
}

GPtrArray *step_selected_needs(const Step *step)
{
    GPtrArray *selected = g_ptr_array_new();
    if (needs_only_selected(step))
        g_ptr_array_extend(selected, step->needs, NULL, NULL);
    else
        walk_needs(step, selected);
    g_ptr_array_sort(selected, compare_positions);
    return selected;
}
