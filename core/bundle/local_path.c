#include "bundle/local_path.h"

#include "base/path.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

char *path_beside(const char *root, const YamlNode *node, const char *path)
{
    g_autofree char *file = g_canonicalize_filename(node->file, root);
    g_autofree char *folder = g_path_get_dirname(file);
    return g_canonicalize_filename(path, folder);
}

bool path_is_glob(const char *path)
{
    return strpbrk(path, "*?[") != NULL;
}

static void add_matches(GPtrArray *matches, const char *path, char **parts)
{
    if (!*parts) {
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            g_ptr_array_add(matches, g_strdup(path));
        return;
    }
    if (!path_is_glob(*parts)) {
        g_autofree char *inner = g_canonicalize_filename(*parts, path);
        add_matches(matches, inner, parts + 1);
        return;
    }
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        return;
    for (const char *name = g_dir_read_name(folder); name; name = g_dir_read_name(folder)) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        if (fnmatch(*parts, name, 0) == 0)
            add_matches(matches, inner, parts + 1);
    }
}

GPtrArray *path_glob(const char *folder, const char *glob)
{
    g_autofree char *relative = path_relative(folder, glob);
    g_auto(GStrv) parts = g_strsplit(relative, "/", -1);
    GPtrArray *matches = g_ptr_array_new_with_free_func(g_free);
    add_matches(matches, folder, parts);
    g_ptr_array_sort(matches, text_compare_elements);
    return matches;
}
