#include "plan/select/refusals.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/select/layers.h"

#include <string.h>

#define MOST_NAMED 10
#define LINES_TO_PASTE "\ndatabricks:\n"

// A setting whose value is a list of `names` (char *).
static char *lines_to_paste(const char *key, const GPtrArray *names)
{
    GString *lines = g_string_new(NULL);
    g_string_append_printf(lines, LINES_TO_PASTE "  %s:", key);
    FOR_EACH (const char, name, names) {
        g_autoptr(GString) literal = g_string_new(name);
        g_string_replace(literal, "${", "$${", 0);
        g_autoptr(cJSON) text = cJSON_CreateString(literal->str); // a JSON string is also a YAML one
        g_autofree char *quoted = json_print(text);
        g_string_append_printf(lines, "\n    - %s", quoted);
    }
    return g_string_free(lines, false);
}

static char *lines_to_skip(const Rules *rules, GPtrArray *names)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    if (rules->skip)
        FOR_EACH (const Value, glob, rules->skip)
            g_ptr_array_add(all, glob->text);
    g_ptr_array_extend(all, names, NULL, NULL);
    return lines_to_paste("skip", all);
}

// The top folders and the notebooks beside them (char *), of the candidates whose order is unknown, or of the others.
static GPtrArray *tops_of(const GPtrArray *candidates, bool order_unknown)
{
    GPtrArray *tops = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Candidate, candidate, candidates) {
        g_autofree char *top = path_top(candidate->notebook);
        if (candidate->order_unknown != order_unknown || g_hash_table_contains(seen, top))
            continue;
        g_hash_table_add(seen, top);
        g_ptr_array_add(tops, g_steal_pointer(&top));
    }
    return tops;
}

// The entries (char *) of a pipeline_order that runs the candidates as they stand: a top folder where its notebooks
// stand together, and else each notebook.
static GPtrArray *entries_for_order(const GPtrArray *candidates)
{
    g_autoptr(GHashTable) runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL); // how many, by top
    g_autofree char *previous = NULL;
    FOR_EACH (const Candidate, candidate, candidates) {
        g_autofree char *top = path_top(candidate->notebook);
        if (streq(top, previous))
            continue;
        g_hash_table_insert(runs, g_strdup(top),
                            GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(runs, top)) + 1));
        text_assign(&previous, top);
    }
    GPtrArray *entries = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const Candidate, candidate, candidates) {
        g_autofree char *top = path_top(candidate->notebook);
        const char *entry = GPOINTER_TO_UINT(g_hash_table_lookup(runs, top)) == 1 ? top : candidate->notebook;
        if (entries->len == 0 || !streq(entries->pdata[entries->len - 1], entry))
            g_ptr_array_add(entries, g_strdup(entry));
    }
    return entries;
}

static bool check_order_is_known(const GPtrArray *candidates, const Rules *rules, const char *overlay, GError **error)
{
    g_autoptr(GPtrArray) unknown = tops_of(candidates, true);
    if (unknown->len == 0)
        return true;
    g_autoptr(GPtrArray) known = tops_of(candidates, false);
    g_autoptr(GPtrArray) order = entries_for_order(candidates);
    g_autofree char *names = text_join(unknown, ", ", MOST_NAMED);
    g_autofree char *order_lines = lines_to_paste("pipeline_order", order);
    g_autofree char *skip_lines = lines_to_skip(rules, unknown);
    g_set_error(error, ERROR_DOMAIN, ERROR_USAGE,
                "no number or layer word tells where these go in the pipeline: %s\n"
                "Merge this into %s, with the lines in the order in which they should run:\n%s",
                names, overlay, order_lines);
    if (known->len > 0)
        error_append(error, "\nOr, to leave them out:\n%s", skip_lines);
    return false;
}

static bool check_roles(const GPtrArray *candidates, const Rules *rules, const char *overlay, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) unclear_roles = g_ptr_array_new();
    FOR_EACH (const Candidate, candidate, candidates) {
        bool is_listed = names->len > 0 && streq(names->pdata[names->len - 1], candidate->notebook);
        if (candidate->selected && candidate->unclear_role && !is_listed) {
            g_ptr_array_add(names, candidate->notebook);
            g_ptr_array_add(unclear_roles, candidate->unclear_role);
        }
    }
    if (names->len == 0)
        return true;
    g_autofree char *reasons = text_join(unclear_roles, "\n", MOST_NAMED);
    g_autofree char *skip_lines = lines_to_skip(rules, names);
    return fail(error, ERROR_USAGE,
                "%s\nRunning such a notebook could repeat or undo work, and leaving it out could lose some.\n"
                "To leave it out, merge this into %s:\n%s\n\n"
                "To run it, name it in pipeline_order or on the command line; or skip the notebooks that it runs.",
                reasons, overlay, skip_lines);
}

static bool check_not_empty(const GPtrArray *candidates, const Draft *draft, const ProjectNames *project,
                            GError **error)
{
    FOR_EACH (const Candidate, candidate, candidates)
        if (candidate->selected)
            return true;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const LeftOut, left_out, draft->left_out)
        g_ptr_array_add(lines, g_strdup_printf("\n  %s is left out: %s", left_out->name, left_out->reason));
    g_autofree char *reasons = text_join(lines, "", MOST_NAMED);
    g_autofree char *layers = layers_describe(project);
    return fail(error, ERROR_USAGE, "the selection leaves nothing to run%s\n%s", reasons, layers);
}

bool refusals_check(const GPtrArray *candidates, const Draft *draft, const ProjectNames *project, const Rules *rules,
                    const char *overlay, GError **error)
{
    if (!check_roles(candidates, rules, overlay, error))
        return false;
    if (!check_order_is_known(candidates, rules, overlay, error))
        return false;
    return check_not_empty(candidates, draft, project, error);
}

bool refusal_offers_settings(const GError *error)
{
    return error_is(error, ERROR_USAGE) && strstr(error->message, LINES_TO_PASTE);
}
