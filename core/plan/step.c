#include "plan/step.h"

#include "base/each.h"
#include "base/path.h"
#include "base/text.h"
#include "settings/secrets.h"

#include <string.h>

static void declaration_free(Declaration *declaration)
{
    cJSON_Delete(declaration->depends_on);
    cJSON_Delete(declaration->gates);
    cJSON_Delete(declaration->job_parameters);
    cJSON_Delete(declaration->widgets);
    g_free(declaration);
}

static void step_free(Step *step)
{
    g_free(step->id);
    g_free(step->notebook);
    g_ptr_array_unref(step->needs);
    g_free(step->barrier);
    g_clear_pointer(&step->declaration, declaration_free);
    g_free(step->path);
    g_free(step->identity);
    g_free(step->task_key);
    cJSON_Delete(step->task);
    compute_clear(&step->compute);
    g_free(step->parameters_digest);
    g_free(step->settings_digest);
    g_ptr_array_unref(step->value_sources);
    g_ptr_array_unref(step->code);
    g_free(step->source_digest);
    g_free(step->launched_digest);
    g_free(step->files_digest);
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
    plan->remarks = g_ptr_array_new_with_free_func(g_free);
    plan->warnings = g_ptr_array_new_with_free_func(g_free);
    return plan;
}

void plan_free(Plan *plan)
{
    g_ptr_array_unref(plan->steps);
    g_ptr_array_unref(plan->graph);
    g_ptr_array_unref(plan->left_out);
    g_ptr_array_unref(plan->notes);
    g_ptr_array_unref(plan->remarks);
    g_ptr_array_unref(plan->warnings);
    cJSON_Delete(plan->run_settings);
    g_free(plan->advice);
    g_free(plan);
}

Step *plan_add(Plan *plan, const char *id, bool selected)
{
    Step *step = g_new0(Step, 1);
    step->id = g_strdup(id);
    step->position = plan->graph->len;
    step->index = selected ? plan->steps->len : NOT_SELECTED;
    step->needs = g_ptr_array_new();
    step->value_sources = g_ptr_array_new();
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

bool plan_is_one_run(const Plan *plan)
{
    FOR_EACH (const Step, step, plan->steps)
        if (step->value_sources->len > 0)
            return true;
    return plan->is_declared;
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

GPtrArray *step_needs_among(const Step *step, GHashTable *members)
{
    GPtrArray *found = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GQueue to_visit = G_QUEUE_INIT;
    for (const Step *node = step; node; node = g_queue_pop_head(&to_visit)) {
        FOR_EACH (Step, need, node->needs) {
            if (!g_hash_table_add(seen, need))
                continue;
            if (g_hash_table_contains(members, need))
                g_ptr_array_add(found, need);
            else
                g_queue_push_tail(&to_visit, need);
        }
    }
    g_ptr_array_sort(found, compare_positions);
    return found;
}

const char *step_identity(const Step *step)
{
    return step->identity ? step->identity : workspace_plain_path(step->path);
}

const cJSON *step_parameters(const Step *step)
{
    return json_get(step->task, "notebook_task.base_parameters");
}

// A slash becomes a dash. Where anything else had to be replaced or cut, a digest keeps the keys apart.
char *task_key_for(const char *id)
{
    static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_/";
    g_autofree char *key = g_strdelimit(g_strcanon(g_strdup(id), plain, '_'), "/", '-');
    if (strlen(key) <= LONGEST_TASK_KEY && strspn(id, plain) == strlen(id))
        return g_steal_pointer(&key);
    g_autofree char *digest = text_digest(id);
    return g_strdup_printf("%.86s--%.12s", key, digest);
}

static char *digest_members(const cJSON *parameters)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    for (cJSON *member = cJSON_IsObject(parameters) ? parameters->child : NULL; member; member = member->next)
        g_ptr_array_add(members, member);
    g_ptr_array_sort(members, json_compare_keys);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    FOR_EACH (const cJSON, member, members) {
        const char *value = json_text_or(member, NULL, "");
        g_checksum_update(sum, (const guchar *)member->string, (gssize)strlen(member->string) + 1);
        g_checksum_update(sum, (const guchar *)value, (gssize)strlen(value) + 1);
    }
    return g_strdup(g_checksum_get_string(sum));
}

char *parameters_digest(const cJSON *parameters)
{
    return secrets_digest(parameters, digest_members);
}
