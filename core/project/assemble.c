#include "project/assemble.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "project/content.h"
#include "project/gather.h"

#include <stdio.h>
#include <string.h>

struct Assembly {
    SourceSettings settings;
    GPtrArray *items;
    GHashTable *by_name;
};

static void item_free(Item *item)
{
    g_free(item->name);
    g_free(item->path);
    g_free(item);
}

static void assembly_clear(Assembly *assembly)
{
    source_settings_clear(&assembly->settings);
    g_hash_table_unref(assembly->by_name);
    g_ptr_array_unref(assembly->items);
}

void assembly_free(Assembly *assembly)
{
    g_rc_box_release_full(assembly, (GDestroyNotify)assembly_clear);
}

Assembly *assembly_ref(Assembly *assembly)
{
    return g_rc_box_acquire(assembly);
}

static bool add_item(Assembly *assembly, const char *relative, const char *path, bool patch, GError **error)
{
    Item *item = g_new0(Item, 1);
    *item = (Item){.path = g_strdup(path), .patch = patch};
    g_ptr_array_add(assembly->items, item);
    if (!content_identify(item, error))
        return false;
    item->name = item->format == FORMAT_FILE ? g_strdup(relative) : notebook_name(relative);
    const Item *rival = assembly_find(assembly, item->name);
    if (rival)
        return fail(error, ERROR_USAGE,
                    "%s and %s clash: both would be '%s' in the workspace, where a notebook has no extension. "
                    "Rename or exclude one.",
                    rival->path, path, item->name);
    g_hash_table_insert(assembly->by_name, item->name, item);
    return true;
}

static bool add_items(Assembly *assembly, const char *project, GError **error)
{
    const SourceSettings *settings = &assembly->settings;
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) patches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (!g_file_test(settings->folder, G_FILE_TEST_IS_DIR))
        return fail(error, ERROR_USAGE,
                    "the sources are missing: %s is not a folder. Set scopes.notebooks.path in config/project.yaml.",
                    settings->folder);
    if (!gather_files(project, settings->folder, settings->exclude, files, error))
        return false;
    if (g_hash_table_size(files) == 0)
        return fail(error, ERROR_USAGE,
                    "the sources are empty: %s has no file that is not hidden or excluded. "
                    "Check scopes.notebooks.path in config/project.yaml, and the overlay's exclude.",
                    settings->folder);
    if (g_file_test(settings->patches, G_FILE_TEST_IS_DIR) &&
        !gather_files(project, settings->patches, NULL, patches, error))
        return false;
    GHashTableIter iterator;
    void *relative, *path;
    for (g_hash_table_iter_init(&iterator, files); g_hash_table_iter_next(&iterator, &relative, &path);)
        if (!g_hash_table_contains(patches, relative) && !add_item(assembly, relative, path, false, error))
            return false;
    for (g_hash_table_iter_init(&iterator, patches); g_hash_table_iter_next(&iterator, &relative, &path);)
        if (!add_item(assembly, relative, path, true, error))
            return false;
    return true;
}

static bool check_folder_clashes(const Assembly *assembly, GError **error)
{
    FOR_EACH (const Item, item, assembly->items) {
        g_autofree char *folder = g_strdup(item->name);
        for (char *slash = strrchr(folder, '/'); slash; slash = strrchr(folder, '/')) {
            *slash = '\0';
            const Item *rival = assembly_find(assembly, folder);
            if (rival)
                return fail(error, ERROR_USAGE,
                            "%s and the folder of %s clash: both would be '%s' in the workspace, where a notebook has "
                            "no extension. Rename or exclude one.",
                            rival->path, item->path, folder);
        }
    }
    return true;
}

static int compare_items(const void *a, const void *b)
{
    return strcmp((*(Item *const *)a)->name, (*(Item *const *)b)->name);
}

static Assembly *assembly_new_empty(void)
{
    Assembly *assembly = g_rc_box_new0(Assembly);
    assembly->items = g_ptr_array_new_with_free_func((GDestroyNotify)item_free);
    assembly->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return assembly;
}

static bool sort_and_check(Assembly *assembly, GError **error)
{
    g_ptr_array_sort(assembly->items, compare_items);
    return check_folder_clashes(assembly, error);
}

Assembly *assembly_of_files(const char *folder, const GPtrArray *files, GError **error)
{
    g_autoptr(Assembly) assembly = assembly_new_empty();
    FOR_EACH (const char, relative, files) {
        g_autofree char *path = g_build_filename(folder, relative, NULL);
        if (!add_item(assembly, relative, path, false, error))
            return NULL;
    }
    return sort_and_check(assembly, error) ? g_steal_pointer(&assembly) : NULL;
}

Assembly *assembly_new(const Settings *settings, GError **error)
{
    g_autoptr(Assembly) assembly = assembly_new_empty();
    if (!settings_sources(settings, &assembly->settings, error))
        return NULL;
    if (!add_items(assembly, settings_root(settings), error))
        return NULL;
    return sort_and_check(assembly, error) ? g_steal_pointer(&assembly) : NULL;
}

const GPtrArray *assembly_items(const Assembly *assembly)
{
    return assembly->items;
}

const Item *assembly_find(const Assembly *assembly, const char *name)
{
    return g_hash_table_lookup(assembly->by_name, name);
}

bool assembly_stream(const Assembly *assembly, const Item *item, Sink sink, void *data, GError **error)
{
    return content_stream(item, item->patch ? NULL : assembly->settings.transforms, sink, data, error);
}

void sink_to_string(void *string, const char *piece, gsize length)
{
    g_string_append_len(string, piece, (gssize)length);
}

void sink_to_file(void *file, const char *piece, gsize length)
{
    fwrite(piece, 1, length, file);
}

GBytes *assembly_content(const Assembly *assembly, const Item *item, GError **error)
{
    g_autoptr(GString) content = g_string_new(NULL);
    if (!assembly_stream(assembly, item, sink_to_string, content, error))
        return NULL;
    return g_string_free_to_bytes(g_steal_pointer(&content));
}

bool assembly_read(const Assembly *assembly, const GPtrArray *names, GHashTable *found, GError **error)
{
    FOR_EACH (const char, name, names) {
        const Item *item = assembly_find(assembly, name);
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

typedef struct {
    Sources sources;
    const Assembly *assembly;
} LocalSources;

static bool read_notebooks(Sources *sources, const GPtrArray *names, GHashTable *found, GError **error)
{
    return assembly_read(((LocalSources *)sources)->assembly, names, found, error);
}

static void free_sources(Sources *sources)
{
    g_free(sources->root);
    g_ptr_array_unref(sources->names);
    g_free(sources->files);
    g_free(sources);
}

static void checksum_piece(void *checksum, const char *piece, gsize length)
{
    g_checksum_update(checksum, (const guchar *)piece, (gssize)length);
}

Sources *assembly_sources(Assembly *assembly, const char *root, GHashTable *uncounted, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GChecksum) files = g_checksum_new(G_CHECKSUM_SHA256);
    FOR_EACH (const Item, item, assembly->items) {
        if (item->format != FORMAT_FILE) {
            g_ptr_array_add(names, g_strdup(item->name));
            continue;
        }
        if (uncounted && g_hash_table_contains(uncounted, item->path))
            continue;
        checksum_piece(files, item->name, strlen(item->name) + 1);
        if (!assembly_stream(assembly, item, checksum_piece, files, error))
            return NULL;
    }
    LocalSources *local = g_new(LocalSources, 1);
    *local = (LocalSources){
        {g_strdup(root), g_steal_pointer(&names), g_strdup(g_checksum_get_string(files)), read_notebooks, free_sources},
        assembly};
    return &local->sources;
}
