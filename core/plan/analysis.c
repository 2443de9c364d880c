#include "plan/analysis.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "notebook/references.h"

#include <string.h>

struct Reader {
    Sources *sources;
    const Settings *settings;
    const RunSettings *overrides;
    Scanner *scanner;
    GHashTable *notebooks; // by name: Notebook
    GHashTable *targets;   // by the name of each notebook asked for, found or not: the names that it %runs
    GHashTable *vertices;  // by name: Vertex
};

Reader *reader_new(Sources *sources, const Settings *settings, const RunSettings *overrides)
{
    Reader *reader = g_new(Reader, 1);
    *reader = (Reader){sources, settings, overrides, scanner_new()};
    reader->notebooks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)notebook_unref);
    reader->targets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    reader->vertices = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)vertex_free);
    return reader;
}

void reader_free(Reader *reader)
{
    scanner_free(reader->scanner);
    g_hash_table_unref(reader->notebooks);
    g_hash_table_unref(reader->targets);
    g_hash_table_unref(reader->vertices);
    g_free(reader);
}

// Reads those of `names` that are new, and gives the names that they %run.
static GPtrArray *fetch_batch(Reader *reader, const GPtrArray *names, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) batch = g_ptr_array_new();
    FOR_EACH (char, name, names)
        if (!g_hash_table_contains(reader->targets, name) && g_hash_table_add(seen, name))
            g_ptr_array_add(batch, name);
    if (batch->len > 0 && !reader->sources->read(reader->sources, batch, reader->notebooks, error))
        return NULL;
    GPtrArray *next = g_ptr_array_new();
    FOR_EACH (const char, name, batch) {
        const Notebook *notebook = g_hash_table_lookup(reader->notebooks, name);
        GPtrArray *targets = notebook ? notebook_run_targets(notebook, name, reader->sources->root) : g_ptr_array_new();
        g_hash_table_insert(reader->targets, g_strdup(name), targets);
        g_ptr_array_extend(next, targets, NULL, NULL);
    }
    return next;
}

bool reader_fetch(Reader *reader, const GPtrArray *names, GError **error)
{
    GPtrArray *wanted = fetch_batch(reader, names, error);
    while (wanted && wanted->len > 0) {
        g_autoptr(GPtrArray) batch = wanted;
        wanted = fetch_batch(reader, batch, error);
    }
    if (!wanted)
        return false;
    g_ptr_array_unref(wanted);
    FOR_EACH (const char, name, names)
        if (!g_hash_table_contains(reader->notebooks, name))
            return fail(error, ERROR_REFUSED, "the notebook '%s' was listed, but is gone now; try again", name);
    return true;
}

// NULL if a fetch failed before it got to all of them.
static GPtrArray *find_included(const Reader *reader, const char *name)
{
    g_autoptr(GPtrArray) included = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(seen, (char *)name);
    for (guint next = 0; name; name = next < included->len ? included->pdata[next++] : NULL) {
        const GPtrArray *targets = g_hash_table_lookup(reader->targets, name);
        if (!targets)
            return NULL;
        FOR_EACH (char, target, targets)
            if (g_hash_table_add(seen, target))
                g_ptr_array_add(included, target);
    }
    return g_steal_pointer(&included);
}

GPtrArray *reader_included(const Reader *reader, const char *name)
{
    GPtrArray *included = find_included(reader, name);
    return included ? included : g_ptr_array_new();
}

static char *digest_with(const Reader *reader, const Notebook *notebook, const GPtrArray *included)
{
    g_autoptr(GString) all = g_string_new(notebook->digest);
    FOR_EACH (const char, name, included) {
        const Notebook *target = g_hash_table_lookup(reader->notebooks, name);
        g_string_append_printf(all, " %s", target ? target->digest : "missing");
    }
    return text_digest(all->str);
}

static void scan_vertex(Reader *reader, Vertex *vertex)
{
    // An error here is the run's to report, and only if the notebook is selected in the end.
    RunSettings run = {0};
    g_autoptr(GError) unknown = NULL;
    settings_for_notebook(reader->settings, vertex->name, reader->overrides, &run, &unknown);
    g_autoptr(GHashTable) parameters = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *parameter = NULL;
    cJSON_ArrayForEach (parameter, run.parameters)
        g_hash_table_insert(parameters, parameter->string, parameter->valuestring);
    ScanContext context = {reader->sources->root, reader->notebooks, parameters};
    vertex->scan = scan_notebook(reader->scanner, vertex->notebook, vertex->name, &context);
    run_settings_clear(&run);
    if (unknown)
        vertex->barrier = g_strconcat("its parameters are unknown: ", unknown->message, NULL);
    else if (vertex->scan->barrier)
        vertex->barrier = g_strdup_printf("line %d: %s", vertex->scan->barrier_line, vertex->scan->barrier);
}

Vertex *reader_vertex(Reader *reader, const char *name, const char *unread)
{
    Vertex *vertex = g_hash_table_lookup(reader->vertices, name);
    if (vertex)
        return vertex;
    vertex = vertex_new(name);
    g_hash_table_insert(reader->vertices, vertex->name, vertex);
    Notebook *notebook = g_hash_table_lookup(reader->notebooks, name);
    g_autoptr(GPtrArray) included = find_included(reader, name);
    if (!notebook || !included) {
        vertex->barrier = g_strdup(unread);
        return vertex;
    }
    vertex->notebook = notebook_ref(notebook);
    vertex->digest = digest_with(reader, notebook, included);
    scan_vertex(reader, vertex);
    return vertex;
}

bool reader_runs_with_arguments(const Reader *reader, const Vertex *vertex)
{
    FOR_EACH (const NotebookCell, cell, vertex->notebook->cells) {
        if (!streq(cell->magic, "run"))
            continue;
        const char *rest = NULL;
        g_free(notebook_run_target(reader->sources->root, vertex->name, cell->text, &rest));
        if (rest && strchr(rest, '$'))
            return true;
    }
    return false;
}

static bool mentions(const Reader *reader, const Vertex *vertex, const char *word)
{
    if (notebook_mentions(vertex->notebook, word))
        return true;
    g_autoptr(GPtrArray) included = reader_included(reader, vertex->name);
    FOR_EACH (const char, name, included) {
        const Notebook *target = g_hash_table_lookup(reader->notebooks, name);
        if (target && notebook_mentions(target, word))
            return true;
    }
    return false;
}

static bool check_parameter(const Reader *reader, const char *key, const GPtrArray *vertices, GError **error)
{
    const Vertex *owner = NULL;
    const char *widget = NULL;
    FOR_EACH (const Vertex, vertex, vertices) {
        if (!vertex->scan || vertex->scan->any_widget)
            return true;
        const char *closest = text_closest(key, vertex->scan->widgets);
        if (streq(closest, key))
            return true;
        if (closest && !widget) {
            widget = closest;
            owner = vertex;
        }
    }
    if (!widget)
        return true;
    FOR_EACH (const Vertex, vertex, vertices)
        if (mentions(reader, vertex, key))
            return true;
    return fail(error, ERROR_USAGE, "--param %s: no selected notebook uses it. Did you mean '%s', a widget of %s?", key,
                widget, owner->name);
}

bool reader_check_parameters(const Reader *reader, const GPtrArray *vertices, GError **error)
{
    const cJSON *parameter = NULL;
    cJSON_ArrayForEach (parameter, reader->overrides->parameters)
        if (!check_parameter(reader, parameter->string, vertices, error))
            return false;
    return true;
}
