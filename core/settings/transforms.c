#include "settings/transforms.h"

#include "settings/blocks.h"
#include "settings/secrets.h"
#include "settings/values.h"

static void transform_free(Transform *transform)
{
    g_free(transform->pattern);
    g_free(transform->replace);
    g_clear_error(&transform->unknown);
    g_free(transform);
}

static Transform *add_transform(GPtrArray *transforms)
{
    Transform *transform = g_new0(Transform, 1);
    g_ptr_array_add(transforms, transform);
    return transform;
}

static bool read_base_catalog(const Settings *settings, GPtrArray *transforms, GError **error)
{
    const YamlNode *node = node_get(tree_root(settings->overlay), "_base_catalog");
    g_autofree char *base = NULL;
    if (!node_text(node, &base, error))
        return false;
    if (!base)
        return true;
    Transform *transform = add_transform(transforms);
    transform->pattern = g_steal_pointer(&base);
    transform->whole_identifiers = true;
    if (node_text(settings_node(settings, "catalog"), &transform->replace, &transform->unknown) && !transform->replace)
        return node_fail(node, error, "there is nothing to replace it with. Set `catalog` under `databricks:`.");
    return true;
}

// Unlike node_get(), this gives an empty value too.
static const YamlNode *member(const YamlNode *item, const char *key)
{
    return item->by_key ? g_hash_table_lookup(item->by_key, key) : NULL;
}

bool transform_is_secret(const YamlNode *item)
{
    const YamlNode *pattern = member(item, "pattern"), *replace = member(item, "replace");
    if (!pattern || !replace || pattern->kind != NODE_TEXT || replace->kind != NODE_TEXT)
        return false;
    return secret_is_placeholder(pattern->text) || secret_is_in_variable(replace->text);
}

static bool read_transform(const YamlNode *item, GPtrArray *transforms, GError **error)
{
    const YamlNode *pattern = member(item, "pattern"), *replace = member(item, "replace");
    if (!pattern || !replace)
        return node_fail(item, error, "each needs both keys, as in {pattern: OLD, replace: NEW}.");
    Transform *transform = add_transform(transforms);
    transform->pattern = node_expand(pattern, error);
    if (!transform->pattern)
        return false;
    if (!*transform->pattern)
        return node_fail(pattern, error, "it is empty. Write the text to replace.");
    transform->typed = replace->text;
    transform->replace = node_expand(replace, &transform->unknown);
    transform->is_secret = transform_is_secret(item) || (transform->replace && secret_is_within(transform->replace));
    return true;
}

GPtrArray *transforms_read(const Settings *settings, GError **error)
{
    g_autoptr(GPtrArray) transforms = g_ptr_array_new_with_free_func((GDestroyNotify)transform_free);
    if (!read_base_catalog(settings, transforms, error))
        return NULL;
    const YamlNode *list = node_get(tree_root(settings->overlay), "transforms");
    for (guint i = 0; list && i < list->children->len; i++)
        if (!read_transform(list->children->pdata[i], transforms, error))
            return NULL;
    return g_steal_pointer(&transforms);
}
