#include "bundle/references/variables.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "bundle/config/load.h"
#include "bundle/config/types.h"
#include "bundle/references/lookup.h"
#include "settings/optional.h"
#include "settings/secrets.h"

// A variable may be declared by its name alone, which node_get() would take for absent.
static const YamlNode *declaration_of(const Bundle *bundle, const char *name)
{
    const YamlNode *all = node_get(bundle->config, "variables");
    return all && all->by_key ? g_hash_table_lookup(all->by_key, name) : NULL;
}

static char *describe_undeclared(const Bundle *bundle, const char *name)
{
    g_autoptr(GPtrArray) names = keys_of(node_get(bundle->config, "variables"));
    g_autofree char *suggestion = text_suggestion(name, names);
    return g_strdup_printf("no variable '%s' is declared under `variables`.%s", name, suggestion);
}

static bool is_complex(const YamlNode *declaration)
{
    const YamlNode *type = node_get(declaration, "type");
    return type && streq(type->text, "complex");
}

// The Databricks CLI takes `--var a=1,b=2`. This gives the comma at which the next declared variable starts, or NULL.
static const char *next_assignment(const Bundle *bundle, const char *value)
{
    for (const char *comma = strchr(value, ','); comma; comma = strchr(comma + 1, ',')) {
        size_t length = strcspn(comma + 1, "=");
        g_autofree char *name = g_strndup(comma + 1, length);
        if (comma[1 + length] && declaration_of(bundle, name))
            return comma;
    }
    return NULL;
}

static bool add_typed(Bundle *bundle, YamlNode *typed, const char *name, const char *value, GError **error)
{
    const YamlNode *declaration = declaration_of(bundle, name);
    if (!declaration) {
        g_autofree char *problem = describe_undeclared(bundle, name);
        return fail(error, ERROR_USAGE, "--var: %s", problem);
    }
    if (is_complex(declaration))
        return node_fail(declaration, error, "--var cannot set a complex variable. Set it in the target.");
    if (!g_utf8_validate(value, -1, NULL))
        return fail(error, ERROR_USAGE, "--var: the value of '%s' is not UTF-8 text.", name);
    const char *comma = next_assignment(bundle, value);
    g_autofree char *own = comma ? g_strndup(value, (gsize)(comma - value)) : g_strdup(value);
    node_put(typed, declaration->key, node_new_text(bundle->nodes, own, declaration));
    if (!comma)
        return true;
    g_auto(GStrv) next = g_strsplit(comma + 1, "=", 2);
    return add_typed(bundle, typed, next[0], next[1], error);
}

static bool check_target_variables(const Bundle *bundle, GError **error)
{
    const YamlNode *values = bundle->target_variables;
    if (!values || values->kind != NODE_MAP)
        return true;
    FOR_EACH (const YamlNode, value, values->children) {
        if (declaration_of(bundle, value->key))
            continue;
        g_autofree char *problem = describe_undeclared(bundle, value->key);
        return node_fail(value, error, "%s", problem);
    }
    return true;
}

static char *overrides_file(const Bundle *bundle)
{
    return g_strdup_printf(".databricks/bundle/%s/variable-overrides.json", bundle->target);
}

bool variables_load(Bundle *bundle, const cJSON *typed, GError **error)
{
    if (!check_target_variables(bundle, error))
        return false;
    YamlNode *values = node_new(bundle->nodes, NODE_MAP, bundle->config);
    bundle->typed_variables = values;
    const cJSON *pair;
    cJSON_ArrayForEach (pair, typed)
        if (!add_typed(bundle, values, pair->string, json_text_or(pair, NULL, ""), error))
            return false;
    g_autofree char *file = overrides_file(bundle);
    if (!has_file(bundle->root, file))
        return true;
    bundle->file_variables = bundle_read_file(bundle, file, error);
    return bundle->file_variables != NULL;
}

// A target gives a variable either its bare value, or a map like a declaration.
static bool is_like_declaration(const YamlNode *value)
{
    if (value->kind != NODE_MAP)
        return false;
    bool has_default = g_hash_table_contains(value->by_key, "default");
    if (!has_default && !g_hash_table_contains(value->by_key, "lookup"))
        return false;
    FOR_EACH (const YamlNode, member, value->children)
        if (!text_in(member->key, has_default ? "default type description" : "lookup description"))
            return false;
    return true;
}

// The default and the lookup that hold for the target. Either one, given there, replaces both of the declaration's.
static void find_default(const Bundle *bundle, const YamlNode *declaration, const YamlNode **value,
                         const YamlNode **lookup)
{
    const YamlNode *own = node_get(bundle->target_variables, declaration->key);
    if (own && (own->flaw || !is_like_declaration(own))) {
        *value = own;
        *lookup = NULL;
        return;
    }
    bool overrides = node_get(own, "default") || node_get(own, "lookup");
    *value = node_get(overrides ? own : declaration, "default");
    *lookup = node_get(overrides ? own : declaration, "lookup");
}

static const YamlNode *from_environment(Resolver *resolver, const YamlNode *declaration, const char *text,
                                        GError **error)
{
    if (is_complex(declaration))
        return node_fail_null(declaration, error, "BUNDLE_VAR_%s cannot set a complex variable. Unset it.",
                              declaration->key);
    if (!g_utf8_validate(text, -1, NULL))
        return node_fail_null(declaration, error, "BUNDLE_VAR_%s is not UTF-8 text.", declaration->key);
    return node_new_text(resolver->nodes, text, declaration);
}

const YamlNode *variable_value(Resolver *resolver, const char *name, const YamlNode *at, bool *is_looked_up,
                               GError **error)
{
    const Bundle *bundle = resolver->bundle;
    *is_looked_up = false;
    const YamlNode *declaration = declaration_of(bundle, name);
    if (!declaration) {
        g_autofree char *problem = describe_undeclared(bundle, name);
        return node_fail_null(at, error, "%s", problem);
    }
    if (node_get(bundle->typed_variables, name))
        return node_get(bundle->typed_variables, name);
    // The Databricks CLI stores its result under `value`, and takes one that is written there as settled.
    if (node_get(declaration, "value"))
        return node_get(declaration, "value");
    g_autofree char *exported = g_strconcat("BUNDLE_VAR_", name, NULL);
    if (g_getenv(exported))
        return from_environment(resolver, declaration, g_getenv(exported), error);
    const YamlNode *value, *lookup;
    find_default(bundle, declaration, &value, &lookup);
    if (lookup) {
        *is_looked_up = true;
        g_autofree char *reference = g_strconcat("var.", name, NULL);
        return resolver->api ? lookup_id(resolver, lookup, error) : resolver_as_written(resolver, reference, at);
    }
    if (node_get(bundle->file_variables, name))
        return node_get(bundle->file_variables, name);
    if (value)
        return value;
    g_autofree char *file = overrides_file(bundle);
    if (is_complex(declaration))
        return node_fail_null(at, error, "the variable '%s' (%s:%d) has no value. Set it in the target, or in %s.",
                              name, declaration->file, declaration->line, file);
    return node_fail_null(at, error,
                          "the variable '%s' (%s:%d) has no value. Pass --var %s=VALUE, or set it in %s or %s.", name,
                          declaration->file, declaration->line, name, exported, file);
}

char *bundle_digest_outside_values(const Bundle *bundle)
{
    g_autoptr(cJSON) values = cJSON_CreateObject();
    g_autoptr(GPtrArray) names = keys_of(node_get(bundle->config, "variables"));
    FOR_EACH (const char, name, names) {
        g_autofree char *exported = g_strconcat("BUNDLE_VAR_", name, NULL);
        const YamlNode *in_file = node_get(bundle->file_variables, name);
        if (node_get(bundle->typed_variables, name) || (!g_getenv(exported) && !in_file))
            continue;
        cJSON_AddItemToObject(values, name,
                              g_getenv(exported) ? cJSON_CreateString(g_getenv(exported))
                                                 : typed_json(in_file, true, NULL));
    }
    return secrets_digest_json(values);
}
