#include "plan/plan.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/layers.h"
#include "plan/lineup.h"

static void step_free(Step *step)
{
    g_free(step->name);
    g_ptr_array_unref(step->needs);
    g_ptr_array_unref(step->direct);
    g_free(step);
}

void plan_free(Plan *plan)
{
    g_free(plan->scope);
    g_ptr_array_unref(plan->steps);
    g_ptr_array_unref(plan->graph);
    g_ptr_array_unref(plan->left_out);
    g_ptr_array_unref(plan->notes);
    g_ptr_array_unref(plan->warnings);
    g_free(plan);
}

bool selection_needs_listing(const Selection *selection)
{
    return selection->notebooks->len == 0 || selection->with_upstream;
}

Plan *plan_make(const Selection *selection, const Settings *settings, G_GNUC_UNUSED const RunSettings *overrides,
                Sources *sources, GError **error)
{
    g_auto(Rules) rules = {0};
    if (!settings_rules(settings, &rules, error))
        return NULL;
    g_autoptr(Listing) listing = listing_new(sources->names);
    g_autoptr(Lineup) lineup = selection->notebooks->len ? lineup_of_notebooks(selection->notebooks, sources, error)
                               : selection->layers->len  ? lineup_of_layers(selection->layers, listing, &rules, error)
                                                         : lineup_of_pipeline(listing, &rules, error);
    if (!lineup)
        return NULL;
    g_autoptr(Plan) plan = g_new0(Plan, 1);
    const GPtrArray *typed = selection->notebooks->len ? selection->notebooks : selection->layers;
    plan->scope = typed->len ? text_join(typed, ",", 5) : g_strdup("pipeline");
    plan->steps = g_ptr_array_new();
    plan->graph = g_ptr_array_new_with_free_func((GDestroyNotify)step_free);
    plan->left_out = g_ptr_array_ref(lineup->left_out);
    plan->notes = g_ptr_array_new_with_free_func(g_free);
    plan->warnings = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const Entry, entry, lineup->entries) {
        if (entry->unplaced)
            return fail_null(error, ERROR_USAGE, "cannot tell where '%s' goes; set pipeline_order", entry->name);
        Step *step = g_new0(Step, 1);
        step->name = g_strdup(entry->name);
        step->index = plan->steps->len;
        step->needs = g_ptr_array_new();
        if (step->index > 0)
            g_ptr_array_add(step->needs, plan->steps->pdata[step->index - 1]);
        step->direct = g_ptr_array_ref(step->needs);
        g_ptr_array_add(plan->steps, step);
        g_ptr_array_add(plan->graph, step);
    }
    g_autofree char *layers = plan->steps->len ? NULL : layers_describe(listing);
    return layers ? fail_null(error, ERROR_USAGE, "there is nothing to run.\n%s", layers) : g_steal_pointer(&plan);
}
