#include "plan/select/selectors.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/select/layers.h"
#include "plan/select/step_ids.h"

#include <string.h>

// "+gold/revenue" or "silver/orders+".
typedef struct {
    char *glob;
    char *suffix; // as in StepPattern
    bool upstream, downstream;
} Selector;

// What selectors are applied to.
typedef struct {
    const ProjectNames *project;
    Draft *draft;
    const GPtrArray *candidates;
    GHashTable *by_notebook; // a multimap to Candidate
    const Graph *graph, *reversed;
} Selectable;

static void selector_clear(Selector *selector)
{
    g_free(selector->glob);
    g_free(selector->suffix);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selector, selector_clear)

char *selector_split(const char *typed, bool *upstream, bool *downstream)
{
    *upstream = *typed == '+';
    char *glob = g_strdup(*upstream ? typed + 1 : typed);
    *downstream = g_str_has_suffix(glob, "+");
    if (*downstream)
        glob[strlen(glob) - 1] = '\0';
    return glob;
}

static Selector selector_parse(const char *typed, const ProjectNames *project)
{
    bool upstream, downstream;
    g_autofree char *glob = selector_split(typed, &upstream, &downstream);
    g_auto(StepPattern) step = step_pattern_split(glob, project);
    return (Selector){pattern_relative(step.notebooks, project->root), g_strdup(step.suffix), upstream, downstream};
}

void selectors_mark_named(const Selection *selection, const ProjectNames *project, Draft *draft)
{
    FOR_EACH (const char, typed, selection->select) {
        g_auto(Selector) selector = selector_parse(typed, project);
        g_autoptr(GPtrArray) names = project_names_match(project, selector.glob);
        FOR_EACH (const char, name, names) {
            Candidate *candidate = draft_find(draft, name);
            if (candidate && pattern_names(selector.glob, name))
                candidate->named = true;
        }
    }
}

static GHashTable *match_all(const GPtrArray *selectors, const ProjectNames *project)
{
    GHashTable *matched = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const char, typed, selectors) {
        g_auto(Selector) selector = selector_parse(typed, project);
        g_autoptr(GPtrArray) names = layer_or_matches(project, selector.glob);
        FOR_EACH (char, name, names)
            g_hash_table_add(matched, name);
    }
    return matched;
}

void selectors_drop_unmatched(const Selection *selection, const ProjectNames *project, Draft *draft)
{
    g_autoptr(GHashTable) selected = match_all(selection->select, project);
    g_autoptr(GHashTable) excluded = match_all(selection->exclude, project);
    for (guint i = draft->candidates->len; i-- > 0;) {
        const char *name = ((const Candidate *)draft->candidates->pdata[i])->notebook;
        bool is_selected = selection->select->len == 0 || g_hash_table_contains(selected, name);
        if (!is_selected || g_hash_table_contains(excluded, name))
            draft_remove(draft, i);
    }
}

// The names (borrowed) that the selector's glob matches. It is an error if there are none.
static GPtrArray *match(const Selectable *all, const Selector *selector, const char *option, GError **error)
{
    g_autoptr(GPtrArray) names = layer_or_matches(all->project, selector->glob);
    if (names->len == 0) {
        layers_explain_no_match(all->project, option, selector->glob, error);
        return NULL;
    }
    if (!steps_check_suffix(all->by_notebook, names, selector->suffix, option, error))
        return NULL;
    return g_steal_pointer(&names);
}

// For each node of the graph: whether the selector covers it, given the `names` that its glob matches.
static bool *find_covered(const Selectable *all, const Selector *selector, const GPtrArray *names)
{
    g_autoptr(GPtrArray) matched = g_ptr_array_new();
    FOR_EACH (const char, name, names)
        steps_collect(all->by_notebook, name, selector->suffix, matched);
    guint nodes = all->graph->nodes;
    bool *covered = g_new0(bool, nodes);
    g_autofree bool *downstream = g_new0(bool, nodes);
    FOR_EACH (const Candidate, candidate, matched) {
        covered[candidate->position] = true;
        downstream[candidate->position] = true;
    }
    if (selector->upstream)
        graph_mark_needs(all->graph, covered);
    if (selector->downstream)
        graph_mark_needs(all->reversed, downstream);
    for (guint node = 0; node < nodes; node++)
        covered[node] |= downstream[node];
    return covered;
}

static bool fail_not_planned(const Draft *draft, const char *typed, const char *name, GError **error)
{
    FOR_EACH (const LeftOut, left_out, draft->left_out)
        if (streq(left_out->name, name))
            return fail(error, ERROR_USAGE,
                        "--select %s: %s is left out (%s). To run it, give its path without --select.", typed, name,
                        left_out->reason);
    return fail(error, ERROR_USAGE, "--select %s: %s is not among the layers or notebooks given", typed, name);
}

static bool apply_selects(const Selectable *all, const GPtrArray *selects, GError **error)
{
    g_autofree bool *wanted = g_new0(bool, all->candidates->len);
    bool follows_graph = false;
    FOR_EACH (const char, typed, selects) {
        g_auto(Selector) selector = selector_parse(typed, all->project);
        follows_graph |= selector.upstream || selector.downstream;
        g_autoptr(GPtrArray) names = match(all, &selector, "--select", error);
        if (!names)
            return false;
        g_autofree bool *covered = find_covered(all, &selector, names);
        bool selects_any = false;
        FOR_EACH (const Candidate, candidate, all->candidates) {
            if (covered[candidate->position] && candidate->selected) {
                wanted[candidate->position] = true;
                selects_any = true;
            }
        }
        if (!selects_any)
            return fail_not_planned(all->draft, typed, names->pdata[0], error);
    }
    FOR_EACH (Candidate, candidate, all->candidates) {
        candidate->selected = wanted[candidate->position];
        // The order of what is not selected matters only to a "+".
        if (!candidate->selected && !follows_graph)
            candidate->order_unknown = false;
    }
    return true;
}

static bool apply_exclude(const Selectable *all, const char *typed, GError **error)
{
    g_auto(Selector) selector = selector_parse(typed, all->project);
    g_autoptr(GPtrArray) names = match(all, &selector, "--exclude", error);
    if (!names)
        return false;
    g_autofree bool *covered = find_covered(all, &selector, names);
    g_autofree char *reason = g_strconcat("matches --exclude ", typed, NULL);
    FOR_EACH (Candidate, candidate, all->candidates) {
        if (!covered[candidate->position])
            continue;
        if (candidate->selected)
            draft_leave_out(all->draft, candidate->id, reason);
        candidate->selected = false;
        candidate->order_unknown = false;
    }
    return true;
}

bool selectors_apply(const Selection *selection, const ProjectNames *project, Draft *draft, const GPtrArray *candidates,
                     const Graph *graph, GError **error)
{
    if (selection->select->len == 0 && selection->exclude->len == 0)
        return true;
    g_autoptr(GHashTable) by_notebook = candidates_by_notebook(candidates);
    g_autoptr(Graph) reversed = graph_reversed(graph);
    Selectable all = {project, draft, candidates, by_notebook, graph, reversed};
    if (selection->select->len > 0 && !apply_selects(&all, selection->select, error))
        return false;
    FOR_EACH (const char, typed, selection->exclude)
        if (!apply_exclude(&all, typed, error))
            return false;
    return true;
}
