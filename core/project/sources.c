#include "project/sources.h"

#include "base/path.h"

void sources_place(Sources *sources, const char *workspace_folder, const char *pipeline_folder)
{
    if (!pipeline_folder) {
        sources->root = g_strdup(workspace_folder);
        return;
    }
    // Even without a workspace, what lies beside the pipeline's folder needs a path to be named by.
    sources->top = g_strdup(workspace_folder ? workspace_folder : "/");
    sources->root = workspace_path(sources->top, pipeline_folder);
}

const char *sources_top(const Sources *sources)
{
    return sources->top ? sources->top : sources->root;
}

static char *rename_between(const char *from, const char *to, const char *name)
{
    g_autofree char *path = workspace_path(from, name);
    return g_strdup(workspace_name(to, path));
}

char *sources_name_in_plan(const Sources *sources, const char *name_in_deploy)
{
    return sources->top ? rename_between(sources->top, sources->root, name_in_deploy) : g_strdup(name_in_deploy);
}

char *sources_name_in_deploy(const Sources *sources, const char *name_in_plan)
{
    return sources->top ? rename_between(sources->root, sources->top, name_in_plan) : g_strdup(name_in_plan);
}
