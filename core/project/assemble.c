#include "project/assemble.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "project/gather.h"
#include "project/globs.h"
#include "settings/transforms.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>

#define RENAME_ONE "Rename one, " OR_EXCLUDE_IT

// The last is for a notebook that keeps its whole name.
static const char *const notebook_extensions[] = {".py",    ".sql",   ".ipynb", ".scala", ".r",  ".PY",
                                                  ".SQL",   ".IPYNB", ".SCALA", ".R",     ".Py", ".Sql",
                                                  ".Ipynb", ".Scala", "",       NULL};

struct Assembly {
    SourceSettings settings;
    GPtrArray *items;
    GHashTable *by_name;
    GHashTable *ignored, *ignored_patches; // as in Gathering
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
    g_clear_pointer(&assembly->ignored, g_hash_table_unref);
    g_clear_pointer(&assembly->ignored_patches, g_hash_table_unref);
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
        return fail(
            error, ERROR_USAGE,
            "%s and %s clash: both would be '%s' in the workspace, where a notebook has no extension. " RENAME_ONE,
            rival->path, path, item->name);
    g_hash_table_insert(assembly->by_name, item->name, item);
    return true;
}

// The file below `folder` that is the notebook of this name, or NULL. `exclude` may be NULL.
static char *find_notebook(const char *folder, const char *name, const GPtrArray *exclude)
{
    for (const char *const *extension = notebook_extensions; *extension; extension++) {
        g_autofree char *relative = g_strconcat(name, *extension, NULL), *bare = notebook_name(relative);
        if (!streq(bare, name) || globs_cover(exclude, relative))
            continue;
        g_autofree char *path = g_build_filename(folder, relative, NULL);
        Item item = {.path = path};
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && content_identify(&item, NULL) && item.format != FORMAT_FILE)
            return g_steal_pointer(&relative);
    }
    return NULL;
}

static gboolean matches_globs(void *relative, void *path G_GNUC_UNUSED, void *globs)
{
    return globs_match(globs, relative);
}

// Our own config/ and overlays/ must not keep a notebook of either name, such as config.py, from being deployed.
static void give_way_to_notebooks(const SourceSettings *settings, const char *project, GHashTable *files)
{
    static const char *const ours[][2] = {{"config", "/" PROJECT_FILE}, {"overlays", "/overlays/*.yaml"}};
    for (size_t i = 0; i < G_N_ELEMENTS(ours) && streq(settings->folder, project); i++) {
        g_autofree char *rival = find_notebook(project, ours[i][0], settings->exclude);
        g_autoptr(GPtrArray) globs = g_ptr_array_new();
        g_ptr_array_add(globs, (char *)ours[i][1]);
        if (rival && g_hash_table_contains(files, rival))
            g_hash_table_foreach_remove(files, matches_globs, globs);
    }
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
    Gathering of_sources = {project, settings->folder, settings->exclude, settings->include, files, assembly->ignored};
    if (!gather_files(&of_sources, error))
        return false;
    if (g_hash_table_size(files) == 0 && assembly->ignored && g_hash_table_size(assembly->ignored) > 0)
        return fail(error, ERROR_USAGE,
                    "the sources are empty: git ignores all that is in %s. To deploy it all the same, "
                    "put `include: [\"*\"]` in the overlay.",
                    settings->folder);
    if (g_hash_table_size(files) == 0)
        return fail(error, ERROR_USAGE,
                    "the sources are empty: %s has no file that is not hidden or excluded. "
                    "Check scopes.notebooks.path in config/project.yaml, and the overlay's exclude.",
                    settings->folder);
    Gathering of_patches = {project, settings->patches, NULL, settings->include, patches, assembly->ignored_patches};
    if (g_file_test(settings->patches, G_FILE_TEST_IS_DIR) && !gather_files(&of_patches, error))
        return false;
    give_way_to_notebooks(settings, project, files);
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
                            "no extension. " RENAME_ONE,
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
    assembly->settings.folder = g_strdup(folder);
    FOR_EACH (const char, relative, files) {
        g_autofree char *path = g_build_filename(folder, relative, NULL);
        if (!add_item(assembly, relative, path, false, error))
            return NULL;
    }
    return sort_and_check(assembly, error) ? g_steal_pointer(&assembly) : NULL;
}

static bool check_pipeline_folder(const Assembly *assembly, GError **error)
{
    FOR_EACH (const Item, item, assembly->items)
        if (assembly_name_in_pipeline(assembly, item))
            return true;
    return fail(error, ERROR_USAGE,
                "the sources in %s have nothing in '%s'. Correct pipeline_folder, which is relative to them.",
                assembly->settings.folder, assembly->settings.pipeline_folder);
}

static char *find_ignored(const Assembly *assembly, bool in_patches, const char *name, bool is_notebook)
{
    GHashTable *ignored = in_patches ? assembly->ignored_patches : assembly->ignored;
    const char *folder = in_patches ? assembly->settings.patches : assembly->settings.folder;
    if (!ignored || g_hash_table_size(ignored) == 0)
        return NULL;
    g_autofree char *relative = is_notebook ? find_notebook(folder, name, assembly->settings.exclude) : g_strdup(name);
    if (!relative || globs_cover(assembly->settings.exclude, relative))
        return NULL;
    g_autofree char *path = g_build_filename(folder, relative, NULL);
    // The file itself may be in the set, or a folder above it.
    while (!g_hash_table_contains(ignored, relative)) {
        char *slash = strrchr(relative, '/');
        if (!slash)
            return NULL;
        *slash = '\0';
    }
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&path) : NULL;
}

// Without its patch a source would be deployed as it was written for another environment.
static bool check_ignored_patches(const Assembly *assembly, GError **error)
{
    FOR_EACH (const Item, item, assembly->items) {
        g_autofree char *patch =
            item->patch ? NULL : find_ignored(assembly, true, item->name, item->format != FORMAT_FILE);
        if (patch)
            return fail(error, ERROR_USAGE,
                        "the patch %s is ignored by git, so %s would be deployed without it. "
                        "Put it under `include` in the overlay, or remove it.",
                        patch, item->path);
    }
    return true;
}

static Assembly *assemble(const Settings *settings, bool asks_git, GError **error)
{
    g_autoptr(Assembly) assembly = assembly_new_empty();
    if (asks_git) {
        assembly->ignored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        assembly->ignored_patches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    if (!settings_sources(settings, &assembly->settings, error))
        return NULL;
    if (!add_items(assembly, settings_root(settings), error) || !check_pipeline_folder(assembly, error))
        return NULL;
    return check_ignored_patches(assembly, error) && sort_and_check(assembly, error) ? g_steal_pointer(&assembly)
                                                                                     : NULL;
}

Assembly *assembly_new(const Settings *settings, GError **error)
{
    return assemble(settings, false, error);
}

Assembly *assembly_to_deploy(const Settings *settings, GError **error)
{
    return assemble(settings, true, error);
}

Assembly *assembly_of_notebooks(const Settings *settings, const GPtrArray *names, GError **error)
{
    g_autoptr(Assembly) assembly = assembly_new_empty();
    if (!settings_sources(settings, &assembly->settings, error))
        return NULL;
    const SourceSettings *sources = &assembly->settings;
    FOR_EACH (const char, name, names) {
        if (*name == '/' || assembly_find(assembly, name))
            continue;
        g_autofree char *patch = find_notebook(sources->patches, name, NULL);
        g_autofree char *relative = patch ? g_strdup(patch) : find_notebook(sources->folder, name, sources->exclude);
        if (!relative)
            continue;
        g_autofree char *path = g_build_filename(patch ? sources->patches : sources->folder, relative, NULL);
        if (!add_item(assembly, relative, path, patch != NULL, error))
            return NULL;
    }
    return sort_and_check(assembly, error) ? g_steal_pointer(&assembly) : NULL;
}

const char *assembly_folder(const Assembly *assembly)
{
    return assembly->settings.folder;
}

const char *assembly_pipeline_folder(const Assembly *assembly)
{
    return assembly->settings.pipeline_folder;
}

char *assembly_ignored_source(const Assembly *assembly, const char *name, bool is_notebook)
{
    char *patch = find_ignored(assembly, true, name, is_notebook);
    return patch || assembly_find(assembly, name) ? patch : find_ignored(assembly, false, name, is_notebook);
}

const GPtrArray *assembly_items(const Assembly *assembly)
{
    return assembly->items;
}

const Item *assembly_find(const Assembly *assembly, const char *name)
{
    return g_hash_table_lookup(assembly->by_name, name);
}

const char *assembly_name_in_pipeline(const Assembly *assembly, const Item *item)
{
    const char *folder = assembly->settings.pipeline_folder;
    if (!folder)
        return item->name;
    size_t length = strlen(folder);
    return strncmp(item->name, folder, length) == 0 && item->name[length] == '/' ? item->name + length + 1 : NULL;
}

bool assembly_stream(const Assembly *assembly, const Item *item, Sink sink, void *data, GError **error)
{
    return content_stream(item, item->patch ? NULL : assembly->settings.transforms, sink, data, error);
}

static void sink_to_nothing(void *data G_GNUC_UNUSED, const char *piece G_GNUC_UNUSED, gsize length G_GNUC_UNUSED)
{
}

// It does if the content can't be made without the secrets.
bool assembly_inserts_secret(const Assembly *assembly, const Item *item)
{
    if (item->patch || !assembly->settings.transforms)
        return false;
    g_autoptr(GPtrArray) without_secrets = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) withheld = NULL;
    FOR_EACH (const Transform, transform, assembly->settings.transforms) {
        Transform *copy = g_memdup2(transform, sizeof *transform);
        g_ptr_array_add(without_secrets, copy);
        if (!transform->is_secret)
            continue;
        if (!withheld)
            withheld = g_error_new_literal(ERROR_DOMAIN, ERROR_CONFIG, "it is a secret");
        copy->replace = NULL;
        copy->unknown = withheld;
    }
    return withheld && !content_stream(item, without_secrets, sink_to_nothing, NULL, NULL);
}

GBytes *assembly_content(const Assembly *assembly, const Item *item, GError **error)
{
    g_autoptr(GString) content = g_string_new(NULL);
    if (!assembly_stream(assembly, item, sink_to_string, content, error))
        return NULL;
    return g_string_free_to_bytes(g_steal_pointer(&content));
}
