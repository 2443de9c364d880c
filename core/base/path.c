#include "base/path.h"

#include <glib.h>
#include <stdbool.h>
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
