#include "project/repository.h"

#include "base/error.h"
#include "project/git.h"

#include <string.h>

char *sources_in_repository(const Settings *settings, GError **error)
{
    g_auto(SourceSettings) sources = {0};
    if (!settings_sources(settings, &sources, error))
        return NULL;
    g_autofree char *checkout = git_top(settings_root(settings));
    g_autofree char *top = g_build_filename(checkout ? checkout : settings_root(settings), "/", NULL);
    g_autofree char *folder = g_build_filename(sources.folder, "/", NULL);
    if (!g_str_has_prefix(folder, top))
        return fail_null(error, ERROR_CONFIG,
                         "`git_source` needs the notebooks to be in the repository, but %s is outside %s.",
                         sources.folder, top);
    return g_strdup(strlen(folder) > strlen(top) ? sources.folder + strlen(top) : "");
}
