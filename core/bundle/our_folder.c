#include "bundle/our_folder.h"

#include "bundle/references/resolver.h"

bool our_folder_find(const Bundle *bundle, Api *api, OurFolder *ours, GError **error)
{
    g_autoptr(Resolver) resolver = resolver_new(bundle, api);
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
