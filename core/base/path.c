#include "base/path.h"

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
