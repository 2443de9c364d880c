// Planning from top to bottom: line the notebooks up by name, read them, keep the steps, move producers first, link
// them into a graph, and narrow it to the selection.
#include "plan/plan.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/graph/depends_on.h"
#include "plan/graph/needs.h"
#include "plan/graph/reorder.h"
#include "plan/select/layers.h"
#include "plan/select/refusals.h"
#include "plan/select/roles.h"
#include "plan/select/selectors.h"

#include <string.h>

typedef struct {
    const Selection *selection;
    const Rules *rules;
    const Listing *listing;
    Reader *reader;
} Planner;

bool selection_needs_listing(const Selection *selection)
{
    return selection->notebooks->len == 0 || selection->with_upstream || selection->select->len > 0 ||
           selection->exclude->len > 0;
}

static void make_relative(Value *pattern, const char *root)
{
    g_autofree char *relative = pattern_relative(pattern->text, root);
    text_assign(&pattern->text, relative);
}

static void make_all_relative(const GPtrArray *patterns, const char *root)
{
    for (guint i = 0; patterns && i < patterns->len; i++)
        make_relative(patterns->pdata[i], root);
}

// The settings may hold a path as it was copied from the workspace.
static void make_rules_relative(const Rules *rules, const char *root)
{
    make_all_relative(rules->pipeline_order, root);
    make_all_relative(rules->layers, root);
    make_all_relative(rules->skip, root);
    for (guint i = 0; rules->depends_on && i < rules->depends_on->len; i++) {
        Dependency *dependency = rules->depends_on->pdata[i];
        make_relative(&dependency->glob, root);
        make_all_relative(dependency->needs, root);
    }
}

static Lineup *line_up(const Planner *planner, const Sources *sources, GError **error)
{
    const Selection *selection = planner->selection;
    if (selection->notebooks->len > 0)
        return lineup_of_notebooks(selection->notebooks, sources, error);
    if (selection->layers->len > 0)
        return lineup_of_layers(selection->layers, planner->listing, planner->rules, error);
    return lineup_of_pipeline(planner->listing, planner->rules, error);
}

// One vertex for each entry. Unless the sources are `required`, one that can't be read is a barrier.
static GPtrArray *read_lineup(const Planner *planner, const Lineup *lineup, bool required, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const Entry, entry, lineup->entries)
        g_ptr_array_add(names, entry->name);
    g_autoptr(GError) failure = NULL;
    if (planner->rules->analyze && !reader_fetch(planner->reader, names, &failure) &&
        (required || error_is(failure, ERROR_INTERRUPTED))) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    g_autofree char *unread =
        failure ? g_strconcat("its source could not be read: ", failure->message, NULL) : g_strdup("analyze is false");
    GPtrArray *vertices = g_ptr_array_new();
    FOR_EACH (const Entry, entry, lineup->entries) {
        Vertex *vertex = reader_vertex(planner->reader, entry->name, unread);
        vertex->group = entry->group;
        vertex->unplaced = entry->unplaced;
        g_ptr_array_add(vertices, vertex);
    }
    return vertices;
}

static bool any_unplaced(const GPtrArray *vertices)
{
    FOR_EACH (const Vertex, vertex, vertices)
        if (vertex->unplaced)
            return true;
    return false;
}

// A master beside a single folder, say, made the order unclear only until it was left out.
static GPtrArray *place_again(const Planner *planner, const GPtrArray *steps, GError **error)
{
    g_autoptr(GPtrArray) names = vertices_names(steps);
    g_autoptr(Listing) listing = listing_new(NULL, names);
    g_autoptr(Lineup) lineup = lineup_of_pipeline(listing, &(Rules){0}, error);
    return lineup ? read_lineup(planner, lineup, false, error) : NULL;
}

static bool put_needs_first(const Planner *planner, GPtrArray *vertices, GArray *inversions, bool by_source,
                            GError **error)
{
    vertices_number(vertices);
    if (!declared_resolve(vertices, planner->rules, planner->listing, selection_needs_listing(planner->selection),
                          error))
        return false;
    if (by_source)
        inversions_find(vertices, inversions);
    return inversions_mend(vertices, inversions, planner->rules, error);
}

// The steps of a lineup, in running order.
static GPtrArray *arrange(const Planner *planner, Lineup *lineup, bool required, GArray *inversions, GError **error)
{
    g_autoptr(GPtrArray) vertices = read_lineup(planner, lineup, required, error);
    if (!vertices)
        return NULL;
    g_autoptr(GPtrArray) kept = roles_keep_steps(lineup, vertices, planner->reader);
    g_autoptr(GPtrArray) steps = any_unplaced(kept) ? place_again(planner, kept, error) : g_ptr_array_ref(kept);
    if (!steps)
        return NULL;
    inversions_follow_masters(steps, vertices, inversions);
    return put_needs_first(planner, steps, inversions, true, error) ? g_steal_pointer(&steps) : NULL;
}

// Drops the groups after the last one that the selection reaches, which need not be read.
static void cut_after(Lineup *pipeline, const GPtrArray *selected)
{
    guint last = 0;
    FOR_EACH (const Vertex, step, selected) {
        const Entry *entry = g_hash_table_lookup(pipeline->by_name, step->name);
        last = MAX(last, entry && !entry->unplaced ? entry->group : G_MAXUINT);
    }
    for (guint i = pipeline->entries->len; i-- > 0;) {
        const Entry *entry = pipeline->entries->pdata[i];
        if (entry->group <= last || entry->unplaced)
            continue;
        g_hash_table_remove(pipeline->by_name, entry->name);
        g_ptr_array_remove_index(pipeline->entries, i);
    }
}

// The pipeline up to the selection, as well as it can be planned. If its order is unknown, every notebook counts as
// unplaced.
static GPtrArray *arrange_pipeline(const Planner *planner, const GPtrArray *selected, GError **error)
{
    g_autoptr(Lineup) lineup = lineup_of_pipeline(planner->listing, planner->rules, NULL);
    g_autoptr(GArray) inversions = g_array_new(false, false, sizeof(Inversion));
    if (lineup && !planner->rules->depends_on) // a declared need may lie anywhere
        cut_after(lineup, selected);
    if (lineup)
        return arrange(planner, lineup, false, inversions, error);
    lineup = lineup_new();
    FOR_EACH (const char, name, planner->listing->names)
        lineup_add(lineup, name)->unplaced = true;
    return read_lineup(planner, lineup, false, error);
}

// Puts the rest of the pipeline around the selected vertices, which keep their order. What has no place in the pipeline
// is taken to come first if it is not selected and last if it is, so that no need is missed.
static void surround(GPtrArray *vertices, const GPtrArray *pipeline)
{
    g_autoptr(GPtrArray) selected = g_ptr_array_copy(vertices, NULL, NULL);
    g_ptr_array_set_size(vertices, 0);
    FOR_EACH (Vertex, vertex, selected)
        vertex->position = pipeline->len;
    vertices_number(pipeline);
    FOR_EACH (Vertex, vertex, pipeline)
        if (vertex->unplaced && !vertex->selected)
            g_ptr_array_add(vertices, vertex);
    guint next = 0;
    for (guint i = 0; i <= selected->len; i++) {
        Vertex *vertex = i < selected->len ? selected->pdata[i] : NULL;
        for (; next < (vertex && !vertex->unplaced ? vertex->position : pipeline->len); next++) {
            Vertex *other = pipeline->pdata[next];
            if (!other->unplaced && !other->selected)
                g_ptr_array_add(vertices, other);
        }
        if (vertex)
            g_ptr_array_add(vertices, vertex);
    }
}

static bool add_rest_of_project(const Planner *planner, GPtrArray *vertices, GError **error)
{
    g_autoptr(GPtrArray) pipeline = arrange_pipeline(planner, vertices, error);
    if (!pipeline)
        return false;
    surround(vertices, pipeline);
    FOR_EACH (Vertex, vertex, vertices) // a place in the pipeline is not needed to run a part of it
        vertex->unplaced = false;
    g_autoptr(GArray) inversions = g_array_new(false, false, sizeof(Inversion));
    return put_needs_first(planner, vertices, inversions, false, error);
}

// Between two layers may lie a third, through which one needs the other.
static bool needs_rest_of_project(const Selection *selection)
{
    bool partial = selection->notebooks->len > 0 || selection->layers->len > 0;
    return partial && (selection->with_upstream || selection->layers->len > 1);
}

static void warn_of_no_match(Plan *plan, const char *key, const Value *glob, const Listing *listing)
{
    g_autofree char *suggestion = text_suggestion(glob->text, listing->names);
    g_ptr_array_add(plan->warnings,
                    g_strdup_printf("%s: %s: '%s' matches no notebook.%s", glob->origin, key, glob->text, suggestion));
}

// It is no error, since one environment may lack notebooks that another has. A wildcard in `skip` is a precaution.
static void warn_of_unused_settings(const Rules *rules, const Listing *listing, Plan *plan)
{
    for (guint i = 0; rules->notebooks && i < rules->notebooks->len; i++) {
        const Value *glob = rules->notebooks->pdata[i];
        g_autoptr(GPtrArray) names = listing_match(listing, glob->text);
        if (names->len == 0 && *glob->text != '/')
            warn_of_no_match(plan, "notebooks", glob, listing);
    }
    for (guint i = 0; rules->skip && i < rules->skip->len; i++) {
        const Value *glob = rules->skip->pdata[i];
        g_autoptr(GPtrArray) names = layer_or_matches(listing, glob->text);
        if (names->len == 0 && !strchr(glob->text, '*'))
            warn_of_no_match(plan, "skip", glob, listing);
    }
}

static void add_step(Plan *plan, const Vertex *vertex, const Reader *reader)
{
    Step *step = plan_add(plan, vertex->name, vertex->selected);
    step->notebook = g_strdup(vertex->name);
    FOR_EACH (const Vertex, need, vertex->needs)
        g_ptr_array_add(step->needs, plan->graph->pdata[need->position]);
    step->barrier = g_strdup(vertex->barrier);
    step->source_digest = g_strdup(vertex->digest);
    g_ptr_array_add(step->code, g_strdup(vertex->name));
    g_autoptr(GPtrArray) included = reader_included(reader, vertex->name);
    FOR_EACH (const char, name, included)
        g_ptr_array_add(step->code, g_strdup(name));
    if (vertex->scan && !vertex->scan->barrier) // a launch is a barrier
        step->launched_digest = g_strdup("");
}

Plan *plan_make(const Selection *selection, const Settings *settings, const RunSettings *overrides, Sources *sources,
                GError **error)
{
    g_auto(Rules) rules = {0};
    if (!settings_rules(settings, &rules, error))
        return NULL;
    make_rules_relative(&rules, sources->root);
    g_autoptr(Listing) listing = listing_new(sources->root, sources->names);
    g_autoptr(Reader) reader = reader_new(sources, settings, overrides);
    Planner planner = {selection, &rules, listing, reader};

    g_autoptr(Lineup) lineup = line_up(&planner, sources, error);
    if (!lineup)
        return NULL;
    select_name_entries(selection, listing, lineup);
    g_autoptr(GArray) inversions = g_array_new(false, false, sizeof(Inversion));
    g_autoptr(GPtrArray) vertices = arrange(&planner, lineup, selection->notebooks->len == 0, inversions, error);
    if (!vertices)
        return NULL;
    FOR_EACH (Vertex, vertex, vertices)
        vertex->selected = true;
    if (needs_rest_of_project(selection) && !add_rest_of_project(&planner, vertices, error))
        return NULL;

    graph_link(vertices);
    if (!select_narrow(selection, vertices, listing, lineup, error) ||
        !doubts_check(vertices, lineup, listing, &rules, settings_overlay_path(settings), error))
        return NULL;

    g_autoptr(GPtrArray) selected = g_ptr_array_new();
    FOR_EACH (Vertex, vertex, vertices)
        if (vertex->selected)
            g_ptr_array_add(selected, vertex);
    if (!reader_check_parameters(reader, selected, error))
        return NULL;

    g_autoptr(Plan) plan = plan_new();
    FOR_EACH (const Vertex, vertex, vertices)
        add_step(plan, vertex, reader);
    FOR_EACH (const LeftOut, left_out, lineup->left_out)
        plan_leave_out(plan, left_out->name, left_out->reason);
    inversions_report(inversions, plan);
    if (selection_needs_listing(selection))
        warn_of_unused_settings(&rules, listing, plan);
    return g_steal_pointer(&plan);
}
