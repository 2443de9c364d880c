#include "project/loader.h"

#include "base/each.h"
#include "base/text.h"
#include "notebook/references.h"

struct Loader {
    Sources *sources;
    PlainFiles *files;
    Scanner *scanner;
    GHashTable *notebooks;   // by name: Notebook
    GHashTable *run_targets; // by the name of each notebook that was asked for, found or not: the names that it %runs
    GHashTable *scans;       // by scan_key(): Scan
};

static GHashTable *table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

static const char *read_module(void *files, const char *name)
{
    return plain_files_module(files, name);
}

Loader *loader_new(Sources *sources)
{
    PlainFiles *files = plain_files_new(sources);
    // A part of the files would not show where an import leads.
    const GPtrArray *all_files = sources->list_rest ? NULL : sources->plain_files;
    ScanProject project = {sources_top(sources), all_files, read_module, files};
    Loader *loader = g_new(Loader, 1);
    *loader = (Loader){
        .sources = sources,
        .files = files,
        .scanner = scanner_new(&project),
        .notebooks = table_new((GDestroyNotify)notebook_unref),
        .run_targets = table_new((GDestroyNotify)g_ptr_array_unref),
        .scans = table_new((GDestroyNotify)scan_free),
    };
    return loader;
}

void loader_free(Loader *loader)
{
    scanner_free(loader->scanner);
    g_hash_table_unref(loader->notebooks);
    g_hash_table_unref(loader->run_targets);
    g_hash_table_unref(loader->scans);
    plain_files_free(loader->files);
    g_free(loader);
}

void loader_trust(Loader *loader, const char *package)
{
    scanner_trust(loader->scanner, package);
}

PlainFiles *loader_files(const Loader *loader)
{
    return loader->files;
}

// Those of the names (borrowed, each once) that have not been asked for yet.
static GPtrArray *new_names(const Loader *loader, const GPtrArray *names)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *fresh = g_ptr_array_new();
    FOR_EACH (char, name, names)
        if (!g_hash_table_contains(loader->run_targets, name) && g_hash_table_add(seen, name))
            g_ptr_array_add(fresh, name);
    return fresh;
}

// Records what the notebooks of a batch %run, and gives those of these names that are still to be read.
static GPtrArray *record_run_targets(Loader *loader, const GPtrArray *batch)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    FOR_EACH (const char, name, batch) {
        const Notebook *notebook = loader_notebook(loader, name);
        GPtrArray *targets = notebook ? notebook_run_targets(notebook, name, loader->sources->root) : g_ptr_array_new();
        g_hash_table_insert(loader->run_targets, g_strdup(name), targets);
        g_ptr_array_extend(all, targets, NULL, NULL);
    }
    return new_names(loader, all);
}

bool loader_read(Loader *loader, const GPtrArray *names, GError **error)
{
    g_autoptr(GPtrArray) batch = new_names(loader, names);
    while (batch->len > 0) {
        if (!loader->sources->read(loader->sources, batch, loader->notebooks, error))
            return false;
        GPtrArray *next = record_run_targets(loader, batch);
        g_ptr_array_unref(batch);
        batch = next;
    }
    return true;
}

const Notebook *loader_notebook(const Loader *loader, const char *name)
{
    return g_hash_table_lookup(loader->notebooks, name);
}

// As loader_included(). *is_complete says whether reading got to all of them.
static GPtrArray *find_included(const Loader *loader, const char *name, bool *is_complete)
{
    *is_complete = true;
    const GPtrArray *own_targets = g_hash_table_lookup(loader->run_targets, name);
    if (own_targets && own_targets->len == 0)
        return g_ptr_array_new();
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_ptr_array_add(names, (char *)name);
    g_hash_table_add(seen, (char *)name);
    for (guint i = 0; i < names->len; i++) {
        const GPtrArray *targets = g_hash_table_lookup(loader->run_targets, names->pdata[i]);
        if (!targets) {
            *is_complete = false;
            continue;
        }
        FOR_EACH (char, target, targets)
            if (g_hash_table_add(seen, target))
                g_ptr_array_add(names, target);
    }
    g_ptr_array_remove_index(names, 0);
    return g_steal_pointer(&names);
}

GPtrArray *loader_included(const Loader *loader, const char *name)
{
    bool is_complete;
    return find_included(loader, name, &is_complete);
}

char *loader_digest(const Loader *loader, const char *name)
{
    const Notebook *notebook = loader_notebook(loader, name);
    if (!notebook)
        return NULL;
    g_autoptr(GPtrArray) included = loader_included(loader, name);
    g_autoptr(GString) digests = g_string_new(notebook->digest);
    FOR_EACH (const char, target_name, included) {
        const Notebook *target = loader_notebook(loader, target_name);
        g_string_append_printf(digests, " %s", target ? target->digest : "missing");
    }
    return text_digest(digests->str);
}

// The first word of the key tells apart the scans of one notebook with different parameters.
static char *scan_key(const char *name, const cJSON *parameters)
{
    if (cJSON_GetArraySize(parameters) == 0)
        return g_strconcat("none ", name, NULL);
    g_autofree char *printed = json_print(parameters);
    g_autofree char *digest = text_digest(printed);
    return g_strconcat(digest, " ", name, NULL);
}

static const Scan *scan_once(Loader *loader, const char *name, const char *key, ScanContext context)
{
    Scan *scan = g_hash_table_lookup(loader->scans, key);
    if (scan)
        return scan;
    const Notebook *notebook = loader_notebook(loader, name);
    bool is_complete;
    g_ptr_array_unref(find_included(loader, name, &is_complete));
    if (!notebook || !is_complete)
        return NULL;
    context.root = loader->sources->root;
    context.notebooks = loader->notebooks;
    scan = scan_notebook(loader->scanner, notebook, name, &context);
    g_hash_table_insert(loader->scans, g_strdup(key), scan);
    return scan;
}

const Scan *loader_scan(Loader *loader, const char *name, const cJSON *parameters)
{
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *parameter = NULL;
    cJSON_ArrayForEach (parameter, parameters)
        g_hash_table_insert(values, parameter->string, parameter->valuestring);
    g_autofree char *key = scan_key(name, parameters);
    return scan_once(loader, name, key, (ScanContext){.parameters = values});
}

const Scan *loader_scan_launched(Loader *loader, const char *name)
{
    g_autofree char *key = g_strconcat("unknown ", name, NULL);
    return scan_once(loader, name, key, (ScanContext){.unknown_widgets = true});
}
