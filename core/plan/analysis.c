#include "plan/analysis.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "notebook/references.h"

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

// If the notebook's settings are wrong, it sets *bad_settings and still gives a scan.
static const Scan *scan_with_settings(const Analysis *analysis, const char *notebook, GError **bad_settings)
{
    RunSettings run = {0};
    settings_for_notebook(analysis->settings, notebook, analysis->overrides, &run, bad_settings);
    const Scan *scan = loader_scan(analysis->loader, notebook, run.parameters);
    run_settings_clear(&run);
    return scan;
}

const Scan *analysis_scan(const Analysis *analysis, const char *notebook)
{
    return scan_with_settings(analysis, notebook, NULL);
}

static void scan_candidate(const Analysis *analysis, Candidate *candidate, const GError *read_error)
{
    // Wrong settings are for the run to report, and only if the candidate is selected in the end.
    g_autoptr(GError) bad_settings = NULL;
    const Scan *scan = scan_with_settings(analysis, candidate->notebook, &bad_settings);
    candidate->scan = scan;
    if (!scan && read_error)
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
    if (!analysis->enabled) {
        FOR_EACH (Candidate, candidate, candidates)
            candidate->barrier = g_strdup("analyze is false");
        return true;
    }
    g_autoptr(GError) read_error = NULL;
    if (!read_notebooks(analysis->loader, candidates, &read_error)) {
        if (required || error_is(read_error, ERROR_INTERRUPTED))
            return fail_with(error, &read_error);
    }
    FOR_EACH (Candidate, candidate, candidates)
        scan_candidate(analysis, candidate, read_error);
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

static bool check_parameter(const Loader *loader, const char *key, const GPtrArray *candidates, GError **error)
{
    const char *similar_widget = NULL;
    const Candidate *owner = NULL;
    FOR_EACH (const Candidate, candidate, candidates) {
        if (!candidate->scan || candidate->scan->any_widget)
            return true;
        const char *closest = text_closest(key, candidate->scan->widgets);
        if (streq(closest, key))
            return true;
        if (closest && !similar_widget) {
            similar_widget = closest;
            owner = candidate;
        }
    }
    if (!similar_widget)
        return true;
    FOR_EACH (const Candidate, candidate, candidates)
        if (mentions(loader, candidate->notebook, key))
            return true;
    return fail(error, ERROR_USAGE, "--param %s: no selected notebook uses it. Did you mean '%s', a widget of %s?", key,
                similar_widget, owner->id);
}

bool analysis_check_parameters(const Analysis *analysis, const GPtrArray *candidates, GError **error)
{
    const cJSON *parameter = NULL;
    cJSON_ArrayForEach (parameter, analysis->overrides->parameters)
        if (!check_parameter(analysis->loader, parameter->string, candidates, error))
            return false;
    return true;
}
