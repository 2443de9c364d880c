#include "project/remembered.h"

#include "base/each.h"

typedef struct {
    Sources sources;
    Sources *original;
    GHashTable *asked;     // the names that have been read, whether they exist or not
    GHashTable *notebooks; // Notebook, by name
    GHashTable *files;     // GBytes, by name
} RememberedSources;

static bool read_notebooks(Sources *sources, const GPtrArray *names, GHashTable *found, GError **error)
{
    RememberedSources *self = (RememberedSources *)sources;
    g_autoptr(GPtrArray) unread = g_ptr_array_new();
    FOR_EACH (char, name, names)
        if (!g_hash_table_contains(self->asked, name))
            g_ptr_array_add(unread, name);
    if (unread->len > 0 && !self->original->read(self->original, unread, self->notebooks, error))
        return false;
    FOR_EACH (const char, name, names) {
        g_hash_table_add(self->asked, g_strdup(name));
        Notebook *notebook = g_hash_table_lookup(self->notebooks, name);
        if (notebook)
            g_hash_table_replace(found, g_strdup(name), notebook_ref(notebook));
    }
    return true;
}

static bool read_files(Sources *sources, const GPtrArray *names, GHashTable *found, GError **error)
{
    RememberedSources *self = (RememberedSources *)sources;
    g_autoptr(GPtrArray) unread = g_ptr_array_new();
    FOR_EACH (char, name, names)
        if (!g_hash_table_contains(self->files, name))
            g_ptr_array_add(unread, name);
    if (unread->len > 0 && !self->original->read_files(self->original, unread, self->files, error))
        return false;
    FOR_EACH (const char, name, names)
        if (g_hash_table_contains(self->files, name))
            g_hash_table_replace(found, g_strdup(name), g_bytes_ref(g_hash_table_lookup(self->files, name)));
    return true;
}

static Millis saved_at(const Sources *sources, const char *name)
{
    const Sources *original = ((const RememberedSources *)sources)->original;
    return original->saved_at ? original->saved_at(original, name) : 0;
}

static void free_sources(Sources *sources)
{
    RememberedSources *self = (RememberedSources *)sources;
    g_hash_table_unref(self->asked);
    g_hash_table_unref(self->notebooks);
    g_hash_table_unref(self->files);
    g_free(self);
}

Sources *sources_remembered(Sources *sources)
{
    RememberedSources *self = g_new(RememberedSources, 1);
    *self = (RememberedSources){
        .sources = {.root = sources->root, .names = sources->names, .read = read_notebooks, .free = free_sources},
        .original = sources,
        .asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .notebooks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)notebook_unref),
        .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref),
    };
    self->sources.top = sources->top;
    self->sources.plain_files = sources->plain_files;
    self->sources.list_rest = sources->list_rest; // only to show that some are missing
    self->sources.read_files = read_files;
    self->sources.saved_at = saved_at;
    return &self->sources;
}
