#include "plan/analysis.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "notebook/references.h"
#include "plan/backfill.h"

#include <string.h>

static bool read_notebooks(Loader *loader, const GPtrArray *candidates, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_sized_new(candidates->len);
    FOR_EACH (const Candidate, candidate, candidates)
        g_ptr_array_add(names, candidate->notebook);
    if (!loader_read(loader, names, error))
        return false;
    FOR_EACH (const char, name, names)
        if (!loader_notebook(loader, name))
            return fail(error, ERROR_REFUSED, "the notebook '%s' was listed, but is gone now; try again", name);
    return true;
}

bool analysis_run_settings(const Analysis *analysis, const Candidate *candidate, RunSettings *run, GError **error)
{
    if (!candidate->values)
        return settings_for_notebook(analysis->settings, candidate->notebook, analysis->overrides, run, error);
    g_autoptr(cJSON) parameters = cJSON_Duplicate(candidate->values, true);
    const cJSON *flag;
    cJSON_ArrayForEach (flag, analysis->overrides->parameters)
        if (!cJSON_GetObjectItemCaseSensitive(candidate->values, flag->string))
            cJSON_AddStringToObject(parameters, flag->string, flag->valuestring);
    RunSettings overrides = *analysis->overrides;
    overrides.parameters = parameters;
    return settings_for_notebook(analysis->settings, candidate->notebook, &overrides, run, error);
}

const Scan *analysis_scan(const Analysis *analysis, const char *notebook)
{
    RunSettings run = {0};
    settings_for_notebook(analysis->settings, notebook, analysis->overrides, &run, NULL);
    const Scan *scan = loader_scan(analysis->loader, notebook, run.parameters);
    run_settings_clear(&run);
    return scan;
}

// Takes the next of the names that dots separate in a reference. It may stand in backticks.
static char *take_name(const char **at)
{
    bool quoted = **at == '`';
    const char *start = *at + quoted;
    size_t length = strcspn(start, quoted ? "`}" : ".}");
    *at = start + length + strspn(start + length, "`.");
    return g_strndup(start, length);
}

static void add_needs_of_parameter(Candidate *candidate, const cJSON *parameter)
{
    const char *at = strstr(parameter->valuestring, TASK_REFERENCE);
    while (at && strstr(at, "}}")) {
        at += strlen(TASK_REFERENCE);
        g_autofree char *task_key = take_name(&at);
        g_autofree char *field = take_name(&at);
        g_autofree char *name = streq(field, "values") ? take_name(&at) : NULL;
        g_autofree char *origin = g_strconcat("the parameter ", parameter->string, NULL);
        candidate_add_value_need(candidate, task_key, name, origin, false);
        at = strstr(at, TASK_REFERENCE);
    }
}

static void add_value_needs(Candidate *candidate, const cJSON *parameters)
{
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, parameters)
        add_needs_of_parameter(candidate, parameter);
    if (!candidate->scan)
        return;
    FOR_EACH (const TaskValueRead, read, candidate->scan->values_read) {
        g_autofree char *origin = g_strdup_printf("line %d", read->line);
        candidate_add_value_need(candidate, read->task_key, read->name ? read->name : "", origin, read->caught);
    }
}

static void analyse_candidate(const Analysis *analysis, Candidate *candidate, const GError *read_error)
{
    // Wrong settings are reported later, and only if the candidate is selected in the end.
    g_autoptr(GError) bad_settings = NULL;
    RunSettings run = {0};
    analysis_run_settings(analysis, candidate, &run, &bad_settings);
    const Scan *scan = analysis->enabled ? loader_scan(analysis->loader, candidate->notebook, run.parameters) : NULL;
    candidate->scan = scan;
    candidate->task_key = g_steal_pointer(&run.task_key.text);
    add_value_needs(candidate, run.parameters);
    run_settings_clear(&run);
    if (!analysis->enabled)
        candidate->barrier = g_strdup("analyze is false");
    else if (!scan && read_error)
        candidate->barrier = g_strconcat("its source could not be read: ", read_error->message, NULL);
    else if (!scan)
        candidate->barrier = g_strdup("a notebook that it includes could not be read");
    else if (bad_settings)
        candidate->barrier = g_strconcat("its parameters are unknown: ", bad_settings->message, NULL);
    else if (scan->barrier)
        candidate->barrier = g_strdup_printf("line %d: %s", scan->barrier_line, scan->barrier);
}

bool analysis_read(const Analysis *analysis, const GPtrArray *candidates, bool required, GError **error)
{
    g_autoptr(GError) read_error = NULL;
    if (analysis->enabled && !read_notebooks(analysis->loader, candidates, &read_error)) {
        if (required || error_is(read_error, ERROR_INTERRUPTED))
            return fail_with(error, &read_error);
    }
    FOR_EACH (Candidate, candidate, candidates)
        analyse_candidate(analysis, candidate, read_error);
    return true;
}

// Whether a word stands in a notebook, or in one that it includes.
static bool mentions(const Loader *loader, const char *name, const char *word)
{
    g_autoptr(GPtrArray) names = loader_included(loader, name);
    g_ptr_array_add(names, (char *)name);
    FOR_EACH (const char, each, names) {
        const Notebook *notebook = loader_notebook(loader, each);
        if (notebook && notebook_mentions(notebook, word))
            return true;
    }
    return false;
}

// What the selected notebooks make of a parameter.
typedef struct {
    bool is_read;      // one of them reads it, or could read any
    bool is_mentioned; // the word stands in one of them
    bool may_be_read;  // by code that we can't follow
} ParameterUse;

static ParameterUse find_use(const Analysis *analysis, const char *key, const GPtrArray *candidates)
{
    ParameterUse use = {0};
    FOR_EACH (const Candidate, candidate, candidates) {
        const Scan *scan = candidate->scan;
        if (!scan || scan->any_widget || g_ptr_array_find_with_equal_func(scan->widgets, key, g_str_equal, NULL))
            return (ParameterUse){.is_read = true};
    }
    FOR_EACH (const Candidate, candidate, candidates) {
        bool is_mentioned = mentions(analysis->loader, candidate->notebook, key);
        use.is_mentioned |= is_mentioned;
        use.may_be_read |= candidate->scan->has_unseen_code || (is_mentioned && candidate->scan->barrier);
        use.may_be_read |= !analysis->sees_modules && candidate->scan->unknown_imports->len > 0;
    }
    return use;
}

// A widget whose value goes to another name keeps its default in silence.
static bool check_parameter(const Analysis *analysis, const char *key, bool is_each, const GPtrArray *candidates,
                            GPtrArray *warnings, GError **error)
{
    ParameterUse use = find_use(analysis, key, candidates);
    if (use.is_read)
        return true;
    const char *flag = is_each ? "--each" : "--param";
    g_autoptr(GPtrArray) widgets = g_ptr_array_new();
    FOR_EACH (const Candidate, candidate, candidates) {
        const char *similar = text_closest(key, candidate->scan->widgets);
        if (similar && !use.is_mentioned)
            return fail(error, ERROR_USAGE, "%s %s: no selected notebook uses it. Did you mean '%s', a widget of %s?",
                        flag, key, similar, candidate->id);
        g_ptr_array_extend(widgets, candidate->scan->widgets, NULL, NULL);
    }
    // Without any widget, no other name can have been meant.
    if (is_each && widgets->len > 0 && !use.may_be_read)
        return backfill_refuse_unread(key, widgets, error);
    if (is_each || (widgets->len > 0 && !use.may_be_read))
        g_ptr_array_add(warnings, g_strdup_printf("%s %s: no selected notebook seems to read it", flag, key));
    return true;
}

bool analysis_check_for_each_key(const Analysis *analysis, Candidate *candidate, const Value *key, GError **error)
{
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, candidate);
    ParameterUse use = find_use(analysis, key->text, alone);
    // Where the word stands in the notebook, the step of another value may read it.
    if (use.is_read || use.is_mentioned || candidate->scan->widgets->len == 0)
        return true;
    g_autofree char *suggestion = text_suggestion(key->text, candidate->scan->widgets);
    if (use.may_be_read && !*suggestion)
        return true;
    return fail(error, ERROR_CONFIG,
                "%s: for_each: %s does not read '%s', so every value would do the same work.%s\n"
                "If a library reads it, declare it in the notebook: dbutils.widgets.text(\"%s\", \"\")",
                key->origin, candidate->notebook, key->text, suggestion, key->text);
}

bool analysis_check_parameters(const Analysis *analysis, const char *each, const GPtrArray *candidates,
                               GPtrArray *warnings, GError **error)
{
    const cJSON *parameter = NULL;
    cJSON_ArrayForEach (parameter, analysis->overrides->parameters) {
        const char *key = parameter->string;
        if (!check_parameter(analysis, key, streq(key, each), candidates, warnings, error))
            return false;
    }
    return true;
}
