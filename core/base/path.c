#include "base/path.h"

#include "base/text.h"

#include <glib.h>
#include <string.h>

const char *workspace_plain_path(const char *path)
{
    return g_str_has_prefix(path, "/Workspace/") ? path + strlen("/Workspace") : path;
}

char *workspace_path(const char *root, const char *name)
{
    return *name == '/' || !root ? g_strdup(name) : g_build_path("/", root, name, NULL);
}

const char *workspace_name(const char *root, const char *path)
{
    const char *folder = workspace_plain_path(root), *plain = workspace_plain_path(path);
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    bool is_below = strncmp(plain, folder, length) == 0 && plain[length] == '/';
    return is_below ? plain + length + 1 : plain;
}

bool path_go_up(char **folder)
{
    g_autofree char *inner = *folder;
    *folder = g_path_get_dirname(inner);
    return !streq(*folder, inner);
}

const char *path_below(const char *folder, const char *path)
{
    if (!g_str_has_prefix(path, folder))
        return NULL;
    const char *rest = path + strlen(folder);
    if (!*rest || g_str_has_suffix(folder, "/"))
        return rest;
    return *rest == '/' ? rest + 1 : NULL;
}

char *path_relative(const char *folder, const char *path)
{
    g_autoptr(GString) way = g_string_new(NULL);
    g_autofree char *shared = g_strdup(folder);
    while (!path_below(shared, path) && !streq(shared, "/")) {
        path_go_up(&shared);
        g_string_append(way, way->len ? "/.." : "..");
    }
    const char *rest = path_below(shared, path);
    if (!way->len && !*rest)
        return g_strdup(".");
    return g_build_filename(way->str, rest, NULL);
}
