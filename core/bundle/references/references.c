#include "bundle/references/references.h"

#include "base/text.h"
#include "bundle/references/builtins.h"
#include "bundle/references/state.h"
#include "bundle/references/variables.h"

// "a.b[0].c" gives a, b, 0 and c.
static GStrv split_reference(const char *reference)
{
    g_autoptr(GString) dotted = g_string_new(reference);
    g_string_replace(dotted, "]", "", 0);
    return g_strsplit_set(dotted->str, ".[", -1);
}

static const YamlNode *member_or_item(const YamlNode *node, const char *part)
{
    if (node->kind != NODE_LIST)
        return node_get(node, part);
    guint64 index;
    if (!g_ascii_string_to_unsigned(part, 10, 0, G_MAXUINT, &index, NULL) || index >= node->children->len)
        return NULL;
    return node->children->pdata[index];
}

// Resolves only the part of `node` that is asked for, so that one member of a variable can refer to another.
static const YamlNode *follow(Resolver *resolver, const YamlNode *node, char **parts, const char *reference,
                              const YamlNode *at, GError **error)
{
    bool is_resolved = false;
    for (; node && *parts; parts++) {
        if (node->kind == NODE_TEXT && !is_resolved) {
            node = resolver_copy(resolver, node, error);
            if (!node)
                return NULL;
            is_resolved = true;
        }
        node = member_or_item(node, *parts);
    }
    if (!node)
        return node_fail_null(at, error, "there is no ${%s}.", reference);
    return is_resolved ? node : resolver_copy(resolver, node, error);
}

static const YamlNode *follow_variable(Resolver *resolver, const char *name, char **parts, const char *reference,
                                       const YamlNode *at, GError **error)
{
    bool is_looked_up;
    const YamlNode *value = variable_value(resolver, name, at, &is_looked_up, error);
    if (!value || (is_looked_up && !*parts))
        return value;
    return follow(resolver, value, parts, reference, at, error);
}

static const YamlNode *work_out(Resolver *resolver, const char *reference, const YamlNode *at, GError **error)
{
    g_auto(GStrv) parts = split_reference(reference);
    if (streq(parts[0], "var"))
        return follow_variable(resolver, parts[1], parts + 2, reference, at, error);
    if (streq(parts[0], "variables") && streq(parts[2], "value"))
        return follow_variable(resolver, parts[1], parts + 3, reference, at, error);
    if (streq(parts[0], "resources"))
        return state_value(resolver, parts + 1, reference, at, error);
    if (streq(parts[0], "artifacts"))
        return node_fail_null(at, error, "${%s} is not supported. Give the path of the file that is built.", reference);
    if (is_builtin(resolver->bundle, reference))
        return builtin_value(resolver, reference, at, error);
    return follow(resolver, resolver->bundle->config, parts, reference, at, error);
}

Resolver *references_resolver(const Bundle *bundle, Api *api)
{
    return resolver_new(bundle, api, work_out);
}
