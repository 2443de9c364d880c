#include "bundle/our_folder.h"

#include "bundle/references/resolver.h"

bool our_place_find(const Bundle *bundle, Api *api, OurPlace *place, GError **error)
{
    g_autoptr(Resolver) resolver = resolver_new(bundle, api);
    const char *name = resolver_reference(resolver, "bundle.name", bundle->config, error);
    if (!name)
        return false;
    const char *root = resolver_reference(resolver, "workspace.root_path", bundle->config, error);
    if (!root)
        return false;
    *place = (OurPlace){g_strdup(name), bundle->target, g_strdup(root)};
    return true;
}

void our_place_clear(OurPlace *place)
{
    g_free(place->bundle_name);
    g_free(place->root_path);
}
