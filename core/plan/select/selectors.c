#include "plan/select/selectors.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/graph/needs.h"
#include "plan/select/layers.h"

#include <string.h>

// "+gold/revenue" or "silver/orders+".
typedef struct {
    char *glob;
    bool upstream, downstream;
} Selector;

static void selector_clear(Selector *selector)
{
    g_free(selector->glob);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Selector, selector_clear)

static Selector selector_parse(const char *typed, const Listing *listing)
{
    bool upstream = *typed == '+', downstream = g_str_has_suffix(typed + upstream, "+");
    g_autofree char *glob = g_strndup(typed + upstream, strlen(typed) - upstream - downstream);
    return (Selector){pattern_relative(glob, listing->root), upstream, downstream};
}

void select_name_entries(const Selection *selection, const Listing *listing, Lineup *lineup)
{
    FOR_EACH (const char, typed, selection->select) {
        g_auto(Selector) selector = selector_parse(typed, listing);
        g_autoptr(GPtrArray) names = listing_match(listing, selector.glob);
        FOR_EACH (const char, name, names) {
            Entry *entry = g_hash_table_lookup(lineup->by_name, name);
            if (entry && pattern_names(selector.glob, name))
                entry->named = true;
        }
    }
}

typedef struct {
    const GPtrArray *vertices;
    GHashTable *by_name; // Vertex
    const Listing *listing;
    const Lineup *lineup;
} Field;

static bool explain_not_planned(const Field *field, const char *typed, const char *name, GError **error)
{
    FOR_EACH (const LeftOut, left_out, field->lineup->left_out)
        if (streq(left_out->name, name))
            return fail(error, ERROR_USAGE,
                        "--select %s: %s is left out (%s). To run it, give its path without --select.", typed, name,
                        left_out->reason);
    return fail(error, ERROR_USAGE, "--select %s: %s is not among the layers or notebooks given", typed, name);
}

// By position: whether a selector covers the vertex. It is an error if it covers none that is `required` to be
// selected.
static bool *find_marks(const Field *field, const char *option, const char *typed, bool required, GError **error)
{
    g_auto(Selector) selector = selector_parse(typed, field->listing);
    g_autoptr(GPtrArray) names = layer_or_matches(field->listing, selector.glob);
    if (names->len == 0) {
        layers_explain_no_match(field->listing, option, selector.glob, error);
        return NULL;
    }
    guint count = field->vertices->len;
    g_autofree bool *marks = g_new0(bool, count + 1);
    FOR_EACH (const char, name, names) {
        const Vertex *vertex = g_hash_table_lookup(field->by_name, name);
        if (vertex)
            marks[vertex->position] = true;
    }
    g_autofree bool *following = g_memdup2(marks, count + 1);
    if (selector.upstream)
        graph_mark_upstream(field->vertices, marks);
    if (selector.downstream)
        graph_mark_downstream(field->vertices, following);
    bool any = false;
    FOR_EACH (const Vertex, vertex, field->vertices) {
        marks[vertex->position] |= following[vertex->position];
        any = any || (marks[vertex->position] && vertex->selected);
    }
    if (required && !any && !explain_not_planned(field, typed, names->pdata[0], error))
        return NULL;
    return g_steal_pointer(&marks);
}

static bool apply_select(const Field *field, const GPtrArray *selectors, GError **error)
{
    g_autofree bool *wanted = g_new0(bool, field->vertices->len + 1);
    bool follows_graph = false;
    FOR_EACH (const char, typed, selectors) {
        follows_graph = follows_graph || *typed == '+' || g_str_has_suffix(typed, "+");
        g_autofree bool *marks = find_marks(field, "--select", typed, true, error);
        if (!marks)
            return false;
        for (guint i = 0; i < field->vertices->len; i++)
            wanted[i] |= marks[i];
    }
    FOR_EACH (Vertex, vertex, field->vertices) {
        vertex->selected = vertex->selected && wanted[vertex->position];
        vertex->unplaced = vertex->unplaced && (vertex->selected || follows_graph); // else its place does not matter
    }
    return true;
}

bool select_narrow(const Selection *selection, const GPtrArray *vertices, const Listing *listing, Lineup *lineup,
                   GError **error)
{
    g_autoptr(GHashTable) by_name = vertices_by_name(vertices);
    Field field = {vertices, by_name, listing, lineup};
    if (selection->select->len > 0 && !apply_select(&field, selection->select, error))
        return false;
    FOR_EACH (const char, typed, selection->exclude) {
        g_autofree bool *marks = find_marks(&field, "--exclude", typed, false, error);
        if (!marks)
            return false;
        g_autofree char *reason = g_strconcat("matches --exclude ", typed, NULL);
        FOR_EACH (Vertex, vertex, vertices) {
            if (!marks[vertex->position])
                continue;
            if (vertex->selected)
                lineup_leave_out(lineup, vertex->name, reason);
            vertex->selected = vertex->unplaced = false;
        }
    }
    return true;
}
