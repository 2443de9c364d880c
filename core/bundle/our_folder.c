#include "bundle/our_folder.h"

#include "bundle/references/references.h"

bool our_folder_find(const Bundle *bundle, Api *api, OurFolder *ours, GError **error)
{
    g_autoptr(Resolver) resolver = references_resolver(bundle, api);
    const char *name = resolver_reference(resolver, "bundle.name", bundle->config, error);
    if (!name)
        return false;
    const char *root = resolver_reference(resolver, "workspace.root_path", bundle->config, error);
    if (!root)
        return false;
    *ours = (OurFolder){g_strdup(name), bundle->target, g_strdup(root)};
    return true;
}

void our_folder_clear(OurFolder *ours)
{
    g_free(ours->bundle_name);
    g_free(ours->root_path);
}

char *bundle_file_path(const Bundle *bundle, Api *api, GError **error)
{
    g_autoptr(Resolver) resolver = references_resolver(bundle, api);
    return g_strdup(resolver_reference(resolver, "workspace.file_path", bundle->config, error));
}
