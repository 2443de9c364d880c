#include "deploy/discovery.h"

#include "base/each.h"
#include "base/file.h"
#include "base/text.h"
#include "notebook/notebook.h"
#include "plan/select/words.h"

// This much of a file tells whether it is a notebook.
#define HEAD_SIZE 512

static bool is_notebook(const char *path)
{
    g_autoptr(FILE) file = fopen(path, "rb");
    char start[HEAD_SIZE];
    g_autoptr(GBytes) content = g_bytes_new(start, file ? fread(start, 1, sizeof start, file) : 0);
    Language language;
    return notebook_format(path, content, &language) != FORMAT_FILE;
}

static bool holds_packages(const char *path, const char *name)
{
    g_autofree char *marker = g_build_filename(path, "pyvenv.cfg", NULL);
    return text_in(name, "node_modules site-packages") || g_file_test(marker, G_FILE_TEST_EXISTS);
}

static void walk(const char *root, const char *folder, Discovery *found, GPtrArray *notebooks)
{
    g_autofree char *folder_path = g_build_filename(root, folder, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder_path, 0, NULL);
    if (!listing)
        return;
    for (const char *name = g_dir_read_name(listing); name; name = g_dir_read_name(listing)) {
        g_autofree char *relative = g_build_filename(folder, name, NULL),
                        *path = g_build_filename(root, relative, NULL);
        g_autofree char *bare = notebook_name(name);
        if (*name == '.' || g_file_test(path, G_FILE_TEST_IS_SYMLINK) || !g_utf8_validate(name, -1, NULL))
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_DIR) && holds_packages(path, name))
            g_ptr_array_add(found->tools, g_steal_pointer(&relative));
        else if (g_file_test(path, G_FILE_TEST_IS_DIR))
            walk(root, relative, found, notebooks);
        else if (streq(bare, name) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        else if (is_notebook(path))
            g_ptr_array_add(notebooks, g_steal_pointer(&relative));
        else
            text_assign(&found->script, relative);
    }
}

static guint count_under(const GPtrArray *notebooks, const char *folder)
{
    g_autofree char *prefix = streq(folder, ".") ? g_strdup("") : g_strconcat(folder, "/", NULL);
    guint count = 0;
    FOR_EACH (const char, notebook, notebooks)
        count += g_str_has_prefix(notebook, prefix);
    return count;
}

static bool is_layer(const char *folder)
{
    g_autofree char *name = g_path_get_basename(folder);
    return stage_is_medallion(name_stage(name));
}

// A folder of a conventional name if it holds most of them; else the deepest that holds them all, short of a layer.
static char *choose_sources(const GPtrArray *notebooks)
{
    static const char *const conventional[] = {"src/notebooks", "notebooks"};
    for (size_t i = 0; i < G_N_ELEMENTS(conventional); i++)
        if (2 * count_under(notebooks, conventional[i]) > notebooks->len)
            return g_strdup(conventional[i]);
    char *folder = g_path_get_dirname(notebooks->pdata[0]);
    while (count_under(notebooks, folder) < notebooks->len || is_layer(folder)) {
        g_autofree char *inner = folder;
        folder = g_path_get_dirname(inner);
    }
    return folder;
}

Discovery discover_notebooks(const char *root)
{
    Discovery found = {.tools = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GPtrArray) notebooks = g_ptr_array_new_with_free_func(g_free);
    walk(root, "", &found, notebooks);
    if (notebooks->len) {
        found.sources = choose_sources(notebooks);
        found.notebooks = count_under(notebooks, found.sources);
    }
    return found;
}

void discovery_clear(Discovery *found)
{
    g_free(found->sources);
    g_free(found->script);
    g_ptr_array_unref(found->tools);
}
