// Finds the credentials for a target's workspace.
#include "bundle/resolver.h"

// Copies a member of `workspace`. It is needed before there is a workspace, so it is resolved without one.
static bool copy_setting(Resolver *resolver, const char *key, YamlNode *to, GError **error)
{
    const YamlNode *node = node_get(node_get(resolver->bundle->config, "workspace"), key);
    const char *text;
    if (!resolver_text(resolver, node, &text, error))
        return false;
    if (text)
        node_put(to, key, node_new_text(resolver->nodes, text, node));
    return true;
}

Api *bundle_connect(const Bundle *bundle, Loop *loop, User *user, Settings *settings, const char *profile,
                    GError **error)
{
    static const char *const keys[] = {"host", "profile", "workspace_id"};
    g_autoptr(Resolver) resolver = resolver_new(bundle, NULL);
    YamlNode *workspace = node_new(resolver->nodes, NODE_MAP, bundle->config);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (!copy_setting(resolver, keys[i], workspace, error))
            return NULL;
    YamlNode *host = node_edit(workspace, "host");
    const YamlNode *id = node_get(workspace, "workspace_id");
    if (host && id && !strchr(host->text, '?')) {
        g_autofree char *with_id = g_strdup_printf("%s?o=%s", host->text, id->text);
        host->text = tree_keep(resolver->nodes, with_id);
    }
    settings_override_workspace(settings, workspace);
    Api *api = api_new(loop, user, settings, profile, error);
    settings_override_workspace(settings, NULL);
    return api;
}
