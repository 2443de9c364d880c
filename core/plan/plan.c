// Planning from top to bottom: draft an order from the notebooks' names, read them, keep those that are steps, move
// each after what it needs, link them into a graph, and narrow that to the selection.
#include "plan/plan.h"

#include "base/each.h"
#include "plan/advice.h"
#include "plan/for_each.h"
#include "plan/graph/depends_on.h"
#include "plan/graph/moves.h"
#include "plan/graph/needs.h"
#include "plan/graph/task_values.h"
#include "plan/result.h"
#include "plan/select/refusals.h"
#include "plan/select/roles.h"
#include "plan/select/rules.h"
#include "plan/select/selectors.h"
#include "plan/select/strays.h"
#include "plan/select/upstream.h"
#include "plan/task_keys.h"
#include "plan/tasks.h"

typedef struct {
    const Selection *selection;
    const Rules *rules;
    const ProjectNames *project;
    const Analysis *analysis;
    const ProjectNames *with_strays; // the project as if its plain .py and .sql files were notebooks
} Planner;

static GArray *moves_new(void)
{
    return g_array_new(false, false, sizeof(Move));
}

static Draft *draft_selection(const Planner *planner, const Sources *sources, GError **error)
{
    const Selection *selection = planner->selection;
    if (selection->notebooks->len > 0)
        return draft_of_notebooks(selection->notebooks, sources, error);
    if (selection->layers->len > 0)
        return draft_of_layers(selection->layers, planner->project, planner->rules, error);
    return draft_of_pipeline(planner->project, planner->rules, error);
}

// Looks at the plain files that the selection would hold if they were notebooks.
static bool check_strays(const Planner *planner, const Sources *sources, GHashTable *strays, Draft *draft,
                         GError **error)
{
    if (g_hash_table_size(strays) == 0 || planner->selection->notebooks->len > 0)
        return true;
    Planner supposing = *planner;
    supposing.project = planner->with_strays;
    g_autoptr(Draft) with_strays = draft_selection(&supposing, sources, NULL);
    if (!with_strays)
        return true;
    selectors_drop_unmatched(planner->selection, supposing.project, with_strays);
    Loader *loader = planner->analysis->enabled ? planner->analysis->loader : NULL;
    return strays_check(draft, with_strays, strays, loader, error);
}

// Finds the candidates that task keys and depends_on refer to.
static bool resolve_needs(const Planner *planner, const GPtrArray *candidates, GError **error)
{
    task_values_resolve(candidates, planner->project);
    bool fully_listed = selection_needs_listing(planner->selection);
    return depends_on_resolve(candidates, planner->rules, planner->project, fully_listed, error);
}

// The candidates of a draft that are steps, numbered in running order.
static GPtrArray *order_steps(const Planner *planner, Draft *draft, bool sources_required, GArray *moves,
                              GError **error)
{
    if (!analysis_read(planner->analysis, draft->candidates, sources_required, error))
        return NULL;
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    g_autoptr(GPtrArray) left_out = g_ptr_array_new();
    roles_find_steps(draft, planner->analysis, steps, left_out);
    draft_settle_order(draft, steps);
    if (!for_each_expand(draft, steps, planner->analysis, error))
        return NULL;
    candidates_number(steps);

    moves_follow_masters(steps, left_out, moves);
    if (!resolve_needs(planner, steps, error))
        return NULL;
    moves_find_producers(steps, moves);
    if (!moves_make(steps, moves, planner->rules, error))
        return NULL;
    return g_steal_pointer(&steps);
}

// The pipeline's candidates up to the selection, numbered, and ordered as well as they can be. *draft owns them.
static GPtrArray *order_pipeline(const Planner *planner, const GPtrArray *selected, Draft **draft, GError **error)
{
    *draft = draft_of_pipeline(planner->project, planner->rules, NULL);
    if (*draft) {
        if (!planner->rules->depends_on) // a declared need may lie anywhere
            upstream_trim(*draft, selected);
        g_autoptr(GArray) unreported = moves_new();
        return order_steps(planner, *draft, false, unreported, error);
    }
    // The settings for the pipeline's order are wrong, but that must not stop the run of a part of it.
    *draft = draft_new();
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    FOR_EACH (const char, name, planner->project->names) {
        Candidate *candidate = draft_add(*draft, name);
        candidate->order_unknown = true;
        g_ptr_array_add(candidates, candidate);
    }
    if (!analysis_read(planner->analysis, candidates, false, error))
        return NULL;
    if (!for_each_expand(*draft, candidates, planner->analysis, error))
        return NULL;
    candidates_number(candidates);
    return g_steal_pointer(&candidates);
}

static bool needs_rest_of_pipeline(const Selection *selection)
{
    bool is_whole_pipeline = selection->notebooks->len == 0 && selection->layers->len == 0;
    if (is_whole_pipeline)
        return false;
    // Between two layers may lie a third, through which one needs the other.
    return selection->with_upstream || selection->layers->len > 1;
}

// The `selected` candidates and any others that they may need, numbered. *rest, if it is set, owns the others.
static GPtrArray *with_rest_of_pipeline(const Planner *planner, GPtrArray *selected, Draft **rest, GError **error)
{
    if (!needs_rest_of_pipeline(planner->selection))
        return g_ptr_array_ref(selected);
    g_autoptr(GPtrArray) pipeline = order_pipeline(planner, selected, rest, error);
    if (!pipeline)
        return NULL;
    g_autoptr(GPtrArray) candidates = upstream_merge(selected, pipeline);
    candidates_number(candidates);
    FOR_EACH (Candidate, candidate, candidates) // running a part does not take the order of the whole
        candidate->order_unknown = false;
    if (!resolve_needs(planner, candidates, error))
        return NULL;
    g_autoptr(GArray) unreported = moves_new();
    if (!moves_make(candidates, unreported, planner->rules, error))
        return NULL;
    return g_steal_pointer(&candidates);
}

static int compare_known_first(const void *a, const void *b)
{
    return (*(Candidate *const *)a)->order_unknown - (*(Candidate *const *)b)->order_unknown;
}

// The order to offer if some candidate's is unknown, and so the plan is refused: those go last, and then producers move
// ahead, whatever their layers.
static GPtrArray *order_to_offer(const Planner *planner, const GPtrArray *candidates)
{
    GPtrArray *order = g_ptr_array_new();
    g_ptr_array_extend(order, (GPtrArray *)candidates, NULL, NULL);
    g_ptr_array_sort(order, compare_known_first);
    if (order->len == 0 || !((const Candidate *)order->pdata[order->len - 1])->order_unknown)
        return order;
    FOR_EACH (Candidate, candidate, order)
        candidate->group = 0;
    candidates_number(order);
    g_autoptr(GArray) moves = moves_new();
    if (resolve_needs(planner, order, NULL)) {
        moves_find_producers(order, moves);
        moves_make(order, moves, planner->rules, NULL);
    }
    return order;
}

static bool check_selected(const Planner *planner, const Draft *draft, const GPtrArray *candidates, Plan *plan,
                           GError **error)
{
    const char *overlay = settings_overlay_path(planner->analysis->settings);
    g_autoptr(GPtrArray) order = order_to_offer(planner, candidates);
    if (!refusals_check(order, draft, planner->project, planner->rules, overlay, error))
        return false;
    g_autoptr(GPtrArray) selected = g_ptr_array_new();
    FOR_EACH (Candidate, candidate, candidates)
        if (candidate->selected)
            g_ptr_array_add(selected, candidate);
    if (!for_each_check(selected, planner->analysis, error))
        return false;
    return analysis_check_parameters(planner->analysis, planner->selection->each, selected, plan->warnings, error);
}

static Plan *plan_draft(const Planner *planner, Draft *draft, GError **error)
{
    const Selection *selection = planner->selection;
    selectors_mark_named(selection, planner->project, draft);
    g_autoptr(GArray) moves = moves_new();
    bool sources_required = selection->notebooks->len == 0; // one that is named can be run without being read
    g_autoptr(GPtrArray) steps = order_steps(planner, draft, sources_required, moves, error);
    if (!steps)
        return NULL;
    FOR_EACH (Candidate, candidate, steps)
        candidate->selected = true;

    g_autoptr(Draft) rest = NULL;
    g_autoptr(GPtrArray) candidates = with_rest_of_pipeline(planner, steps, &rest, error);
    if (!candidates)
        return NULL;
    g_autoptr(Graph) graph = needs_graph(candidates);
    if (!selectors_apply(selection, planner->project, draft, candidates, graph, error))
        return NULL;

    g_autoptr(Plan) plan = plan_new();
    if (!check_selected(planner, draft, candidates, plan, error))
        return NULL;
    if (!result_add_steps(plan, candidates, graph, planner->analysis->loader, error))
        return NULL;
    if (!plan_add_tasks(plan, candidates, planner->analysis, planner->project->root, error))
        return NULL;
    if (!task_keys_settle(plan, candidates, planner->project, planner->analysis->settings, error))
        return NULL;
    FOR_EACH (const LeftOut, left_out, draft->left_out)
        plan_leave_out(plan, left_out->name, left_out->reason);
    moves_report(moves, plan);
    advice_add(plan, candidates, planner->rules, settings_overlay_path(planner->analysis->settings));
    FOR_EACH (Step, step, plan->steps) {
        step_mind_installed_files(step, step->task);
        step_mind_installed_files(step, step->compute.new_cluster);
        step_mind_installed_files(step, plan->run_settings);
    }
    if (selection_needs_listing(selection))
        rules_warn_of_unused(planner->rules, planner->with_strays, plan->warnings);
    return g_steal_pointer(&plan);
}

Plan *plan_make(const Selection *selection, const Settings *settings, const RunSettings *overrides, Sources *sources,
                GError **error)
{
    g_auto(Rules) rules = {0};
    if (!settings_rules(settings, &rules, error))
        return NULL;
    rules_make_relative(&rules, sources->root);
    g_autoptr(ProjectNames) project = project_names_new(sources->root, sources->names);
    if (settings_have_for_each(settings) && !rules_check_patterns(&rules, project, error))
        return NULL;
    g_autoptr(Loader) loader = loader_new(sources);
    if (rules.harmless_imports)
        FOR_EACH (const Value, package, rules.harmless_imports)
            loader_trust(loader, package->text);
    Analysis analysis = {loader, settings, overrides, rules.analyze, sources->plain_files != NULL};
    g_autoptr(GHashTable) strays = strays_find(sources, project);
    g_autoptr(ProjectNames) with_strays = strays_with_notebooks(strays, sources);
    Planner planner = {selection, &rules, project, &analysis, with_strays ? with_strays : project};

    g_autoptr(Draft) draft = draft_selection(&planner, sources, error);
    if (!draft || !check_strays(&planner, sources, strays, draft, error))
        return NULL;
    return plan_draft(&planner, draft, error);
}
