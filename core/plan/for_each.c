#include "plan/for_each.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/select/step_ids.h"

// Counting stops just above the limit, so that it can't overflow.
static guint count_combinations(const GPtrArray *parameters)
{
    guint64 count = 1;
    FOR_EACH (const ParameterValues, parameter, parameters)
        count = MIN(count * parameter->values->len, MOST_STEPS + 1);
    return (guint)count;
}

static const char *origin_of(const GPtrArray *parameters)
{
    const ParameterValues *first = parameters->pdata[0];
    return first->key.origin;
}

// The candidate's ParameterValues. If they are wrong it gives none, and makes the candidate a barrier.
static GPtrArray *read_for_each(Candidate *candidate, const Settings *settings)
{
    GPtrArray *parameters = settings_for_each(settings, candidate->notebook, &candidate->bad_for_each);
    if (parameters)
        return parameters;
    g_free(candidate->barrier);
    candidate->barrier = g_strconcat("its parameters are unknown: ", candidate->bad_for_each->message, NULL);
    return g_ptr_array_new();
}

// `settings` holds the for_each of each of the steps. The error points at the largest.
static bool check_limit(const GPtrArray *steps, const GPtrArray *settings, GError **error)
{
    guint64 total = 0;
    guint most = 0, largest = 0;
    for (guint i = 0; i < steps->len; i++) {
        const Candidate *candidate = steps->pdata[i];
        const GPtrArray *parameters = settings->pdata[i];
        guint count = count_combinations(parameters);
        total += candidate->named_alone ? 1 : count;
        if (parameters->len > 0 && count > most) {
            most = count;
            largest = i;
        }
    }
    if (most == 0 || MAX(total, most) <= MOST_STEPS)
        return true;
    const Candidate *candidate = steps->pdata[largest];
    return fail(error, ERROR_CONFIG,
                "%s: for_each: with the values of %s the plan has more than %d steps. List fewer, or let the notebook "
                "loop over some of them.",
                origin_of(settings->pdata[largest]), candidate->notebook, MOST_STEPS);
}

// The combinations are numbered so that the last key's value changes fastest.
static Candidate *make_variant(const Candidate *notebook, const GPtrArray *parameters, guint number)
{
    Candidate *variant = candidate_new(notebook->notebook);
    variant->group = notebook->group;
    variant->named = notebook->named;
    variant->named_alone = notebook->named_alone;
    variant->order_unknown = notebook->order_unknown;
    variant->unclear_role = g_strdup(notebook->unclear_role);
    variant->values = cJSON_CreateObject();
    GString *id = g_string_new(notebook->notebook);
    guint stride = count_combinations(parameters);
    FOR_EACH (const ParameterValues, parameter, parameters) {
        stride /= parameter->values->len;
        const char *value = parameter->values->pdata[number / stride % parameter->values->len];
        g_string_append_printf(id, "%c%s=%s", variant->values->child ? ',' : '[', parameter->key.text, value);
        cJSON_AddStringToObject(variant->values, parameter->key.text, value);
    }
    g_string_append_c(id, ']');
    g_free(variant->id);
    variant->id = g_string_free(id, false);
    return variant;
}

// Appends to `steps` the candidates that one of the draft's stands for.
static bool add_steps_of(Draft *draft, Candidate *notebook, const GPtrArray *parameters, GPtrArray *steps,
                         GError **error)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    if (parameters->len == 0) {
        g_ptr_array_add(steps, notebook);
        if (!notebook->named_alone || notebook->bad_for_each)
            return true;
        g_ptr_array_add(ids, notebook->notebook);
        return steps_fail_unknown(notebook->notebook, candidate_suffix(notebook), ids, error);
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    guint count = count_combinations(parameters);
    for (guint number = 0; number < count; number++) {
        Candidate *variant = make_variant(notebook, parameters, number);
        g_ptr_array_add(draft->variants, variant);
        g_ptr_array_add(ids, variant->id);
        if (!g_hash_table_add(seen, variant->id) || draft_find(draft, variant->id))
            return fail(error, ERROR_CONFIG, "%s: for_each: two steps would have the id %s. Change one of the values.",
                        origin_of(parameters), variant->id);
        if (!notebook->named_alone || streq(variant->id, notebook->id))
            g_ptr_array_add(steps, variant);
    }
    if (notebook->named_alone && !g_hash_table_contains(seen, notebook->id))
        return steps_fail_unknown(notebook->notebook, candidate_suffix(notebook), ids, error);
    return true;
}

static bool any_is_named_alone(const GPtrArray *steps)
{
    FOR_EACH (const Candidate, candidate, steps)
        if (candidate->named_alone)
            return true;
    return false;
}

bool for_each_expand(Draft *draft, GPtrArray *steps, const Analysis *analysis, GError **error)
{
    if (!settings_have_for_each(analysis->settings) && !any_is_named_alone(steps))
        return true;
    g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    FOR_EACH (Candidate, candidate, steps)
        g_ptr_array_add(settings, read_for_each(candidate, analysis->settings));
    if (!check_limit(steps, settings, error))
        return false;
    g_autoptr(GPtrArray) expanded = g_ptr_array_new();
    for (guint i = 0; i < steps->len; i++)
        if (!add_steps_of(draft, steps->pdata[i], settings->pdata[i], expanded, error))
            return false;

    // The command line may name a step twice, or both a step and its notebook.
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) variants = g_ptr_array_new();
    g_ptr_array_set_size(steps, 0);
    FOR_EACH (Candidate, candidate, expanded) {
        if (candidate->values && !g_hash_table_add(seen, candidate->id))
            continue;
        g_ptr_array_add(steps, candidate);
        if (candidate->values)
            g_ptr_array_add(variants, candidate);
    }
    return analysis_read(analysis, variants, false, error);
}

static bool check_keys(Candidate *candidate, const Analysis *analysis, GError **error)
{
    const char *notebook = candidate->notebook;
    g_autoptr(GPtrArray) parameters = settings_for_each(analysis->settings, notebook, error);
    if (!parameters)
        return false;
    FOR_EACH (const ParameterValues, parameter, parameters) {
        const char *key = parameter->key.text;
        if (cJSON_GetObjectItemCaseSensitive(analysis->overrides->parameters, key))
            return fail(error, ERROR_USAGE,
                        "%s: for_each gives %s its values of '%s', so the command line can't give one too. To run "
                        "one of them, name its step, as in '%s[%s=VALUE]'.",
                        parameter->key.origin, notebook, key, notebook, key);
        if (!analysis_check_for_each_key(analysis, candidate, &parameter->key, error))
            return false;
    }
    return true;
}

bool for_each_check(const GPtrArray *selected, const Analysis *analysis, GError **error)
{
    g_autoptr(GHashTable) checked = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Candidate, candidate, selected) {
        if (candidate->bad_for_each)
            return fail_with(error, &candidate->bad_for_each);
        if (!candidate->values || !g_hash_table_add(checked, candidate->notebook))
            continue;
        if (!check_keys(candidate, analysis, error))
            return false;
    }
    return true;
}
