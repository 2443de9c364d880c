#include "project/globs.h"

#include <fnmatch.h>
#include <string.h>

static const char *without_start(const char *glob)
{
    return g_str_has_prefix(glob, "./") ? glob + strlen("./") : glob + strspn(glob, "/");
}

// As in a .gitignore, "**/" may stand for no folder at all.
static bool matches_across_folders(const char *pattern, const char *path)
{
    g_autoptr(GString) flat = g_string_new(pattern);
    g_string_replace(flat, "/**/", "/", 0);
    const char *shortest = g_str_has_prefix(flat->str, "**/") ? flat->str + strlen("**/") : flat->str;
    return fnmatch(pattern, path, 0) == 0 || fnmatch(flat->str, path, 0) == 0 || fnmatch(shortest, path, 0) == 0;
}

static bool match(const GPtrArray *globs, const char *path, const char *base)
{
    for (guint i = 0; globs && i < globs->len; i++) {
        const char *glob = globs->pdata[i], *pattern = without_start(glob);
        bool is_anchored = *glob == '/';
        if (strstr(pattern, "**") ? matches_across_folders(pattern, path)
                                  : fnmatch(pattern, path, is_anchored ? FNM_PATHNAME : 0) == 0)
            return true;
        if (!is_anchored && fnmatch(pattern, base, 0) == 0)
            return true;
    }
    return false;
}

bool globs_match(const GPtrArray *globs, const char *path)
{
    const char *slash = strrchr(path, '/');
    return match(globs, path, slash ? slash + 1 : path);
}

bool globs_match_folder(const GPtrArray *globs, const char *folder)
{
    g_autofree char *slashed = g_strconcat(folder, "/", NULL);
    return match(globs, slashed, slashed);
}

bool globs_cover(const GPtrArray *globs, const char *file)
{
    for (const char *slash = strchr(file, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *folder = g_strndup(file, (gsize)(slash - file));
        if (globs_match(globs, folder) || globs_match_folder(globs, folder))
            return true;
    }
    return globs_match(globs, file);
}

bool globs_reach_into(const GPtrArray *globs, const char *folder, bool by_name)
{
    g_autofree char *slashed = g_strconcat(folder, "/", NULL);
    for (guint i = 0; globs && i < globs->len; i++) {
        const char *glob = globs->pdata[i], *pattern = without_start(glob);
        if (g_str_has_prefix(pattern, slashed))
            return true;
        size_t literal = strcspn(pattern, "*?[");
        bool wildcard_reaches = pattern[literal] && strncmp(pattern, slashed, literal) == 0;
        bool is_base_name = !strchr(glob, '/');
        if (!by_name && (wildcard_reaches || is_base_name))
            return true;
    }
    return false;
}
