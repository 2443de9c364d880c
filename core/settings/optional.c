#include "settings/optional.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

bool check_not_misnamed(const char *root, const char *file, GError **error)
{
    g_autofree char *path = g_build_filename(root, file, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *wanted = g_path_get_basename(path);
    size_t stem = strlen(wanted) - strlen(".yaml");
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (!listing)
        return true;
    for (const char *name = g_dir_read_name(listing); name; name = g_dir_read_name(listing)) {
        g_autofree char *lower = g_ascii_strdown(name, -1);
        if (g_ascii_strncasecmp(name, wanted, stem) == 0 && text_in(lower + stem, ".yaml .yml .yaml.txt"))
            return fail(error, ERROR_CONFIG, "%s/%s is not read under that name. Rename it to %s.", folder, name,
                        wanted);
    }
    return true;
}

bool has_file(const char *root, const char *file)
{
    g_autofree char *path = g_canonicalize_filename(file, root);
    return g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(path, G_FILE_TEST_IS_SYMLINK);
}

bool tree_read_optional(const char *root, const char *file, Tree **tree, GError **error)
{
    if (!has_file(root, file))
        return check_not_misnamed(root, file, error);
    *tree = tree_read(root, file, error);
    return *tree != NULL;
}
