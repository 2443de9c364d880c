#include "project/local_sources.h"

#include "base/each.h"

#include <glib/gstdio.h>
#include <string.h>

bool assembly_read(const Assembly *assembly, const Sources *sources, const GPtrArray *names, GHashTable *found,
                   GError **error)
{
    FOR_EACH (const char, name, names) {
        g_autofree char *name_in_deploy = sources_name_in_deploy(sources, name);
        const Item *item = assembly_find(assembly, name_in_deploy);
        if (!item || item->format == FORMAT_FILE)
            continue;
        g_autoptr(GBytes) content = assembly_content(assembly, item, error);
        if (!content)
            return false;
        Notebook *notebook = notebook_parse(content, error);
        if (!notebook) {
            g_prefix_error(error, "%s: ", item->path);
            return false;
        }
        g_hash_table_replace(found, g_strdup(name), notebook);
    }
    return true;
}

bool assembly_read_files(const Assembly *assembly, const GPtrArray *names, GHashTable *found, GError **error)
{
    FOR_EACH (const char, name, names) {
        const Item *item = assembly_find(assembly, name);
        GStatBuf status;
        if (!item || item->format != FORMAT_FILE || g_stat(item->path, &status) != 0 ||
            status.st_size > LARGEST_FILE_TO_READ)
            continue;
        GBytes *content = assembly_content(assembly, item, error);
        if (!content)
            return false;
        g_hash_table_replace(found, g_strdup(name), content);
    }
    return true;
}

typedef struct {
    Sources sources;
    const Assembly *assembly;
} LocalSources;

static bool read_notebooks(Sources *sources, const GPtrArray *names, GHashTable *found, GError **error)
{
    return assembly_read(((LocalSources *)sources)->assembly, sources, names, found, error);
}

static bool read_files(Sources *sources, const GPtrArray *names, GHashTable *found, GError **error)
{
    return assembly_read_files(((LocalSources *)sources)->assembly, names, found, error);
}

static void free_sources(Sources *sources)
{
    g_ptr_array_unref(sources->plain_files);
    g_free(sources->root);
    g_free(sources->top);
    g_ptr_array_unref(sources->names);
    g_free(sources->files);
    g_free(sources);
}

static void checksum_piece(void *checksum, const char *piece, gsize length)
{
    g_checksum_update(checksum, (const guchar *)piece, (gssize)length);
}

Sources *assembly_sources(Assembly *assembly, const char *top, GHashTable *uncounted, GError **error)
{
    LocalSources *local = g_new(LocalSources, 1);
    *local = (LocalSources){
        {.names = g_ptr_array_new_with_free_func(g_free), .read = read_notebooks, .free = free_sources}, assembly};
    g_autoptr(Sources) sources = &local->sources;
    sources->plain_files = g_ptr_array_new();
    sources->read_files = read_files;
    sources_place(sources, top, assembly_pipeline_folder(assembly));
    g_autoptr(GChecksum) files = g_checksum_new(G_CHECKSUM_SHA256);
    FOR_EACH (const Item, item, assembly_items(assembly)) {
        if (item->format != FORMAT_FILE) {
            g_ptr_array_add(sources->names, sources_name_in_plan(sources, item->name));
            continue;
        }
        g_ptr_array_add(sources->plain_files, item->name);
        if (uncounted && g_hash_table_contains(uncounted, item->path))
            continue;
        checksum_piece(files, item->name, strlen(item->name) + 1);
        if (!assembly_stream(assembly, item, checksum_piece, files, error))
            return NULL;
    }
    sources->files = g_strdup(g_checksum_get_string(files));
    return g_steal_pointer(&sources);
}
