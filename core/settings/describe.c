#include "settings/describe.h"

#include "base/each.h"
#include "base/text.h"
#include "settings/blocks.h"
#include "settings/credentials.h"
#include "settings/host.h"
#include "settings/known_secrets.h"
#include "settings/schema.h"
#include "settings/transforms.h"
#include "settings/values.h"

#include <string.h>

typedef struct {
    const Settings *settings;
    cJSON *rows;
    GPtrArray *secrets; // char *
} Description;

// `kind` is "value" or "error".
static void add_row(Description *description, const char *key, const char *kind, const char *text, const char *origin)
{
    bool is_secret = streq(kind, "value") && secret_is_named(key);
    g_autofree char *shown = is_secret ? g_strdup(SECRET_HIDDEN) : secrets_hide(description->secrets, text);
    cJSON *row = json_append_object(description->rows);
    json_set_text(row, "key", key);
    json_set_text(row, kind, shown);
    json_set_text(row, "origin", origin);
}

static bool holds_secret(const Description *description, const YamlNode *node)
{
    const YamlNode *transforms = node_get(tree_root(description->settings->overlay), "transforms");
    for (guint i = 0; transforms && i < transforms->children->len; i++)
        if (node_get(transforms->children->pdata[i], "replace") == node)
            return transform_is_secret(transforms->children->pdata[i]);
    return secret_is_in_variable(node->text);
}

// A row for each text within the node.
static void add_node(Description *description, const char *key, const YamlNode *node)
{
    if (node->kind == NODE_TEXT) {
        g_autoptr(GError) error = NULL;
        g_autofree char *value = node_expand(node, &error), *written_at = node_origin(node);
        // The text as typed could hold a secret as a default, so only a variable's name is shown.
        const char *variable = value && !streq(value, node->text) ? strstr(node->text, "${") : NULL;
        g_autofree char *origin =
            variable ? g_strdup_printf("%s, with $%.*s", written_at, (int)strcspn(variable + 2, ":}"), variable + 2)
                     : NULL;
        if (value && holds_secret(description, node))
            text_assign(&value, SECRET_HIDDEN);
        add_row(description, key, value ? "value" : "error", value ? value : error->message,
                origin ? origin : written_at);
        return;
    }
    guint index = 0;
    FOR_EACH (const YamlNode, child, node->children) {
        g_autofree char *inner = node->kind == NODE_MAP ? g_strdup_printf("%s.%s", key, child->key)
                                                        : g_strdup_printf("%s[%u]", key, index++);
        add_node(description, inner, child);
    }
    if (node->children->len == 0) {
        g_autofree char *origin = node_origin(node);
        add_row(description, key, "value", node->kind == NODE_MAP ? "{}" : "[]", origin);
    }
}

// `fallback` applies where there is no node; it may be NULL.
static void add_setting(Description *description, const char *key, const YamlNode *node, const char *fallback)
{
    if (node)
        add_node(description, key, node);
    else if (fallback)
        add_row(description, key, "value", fallback, "default");
}

static void add_parameters(Description *description)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < BLOCK_COUNT; i++) {
        const YamlNode *map = node_get(description->settings->blocks[i], "parameters");
        if (!map)
            continue;
        FOR_EACH (const YamlNode, parameter, map->children) {
            g_autofree char *key = g_strconcat("parameters.", parameter->key, NULL);
            if (g_hash_table_add(seen, (char *)parameter->key))
                add_node(description, key, parameter);
        }
    }
}

static void add_compute(Description *description)
{
    g_autoptr(GError) error = NULL;
    Compute compute = {0};
    if (!settings_compute(description->settings, &compute, &error)) {
        add_row(description, "compute", "error", error->message, NULL);
    } else if (compute.cluster || compute.new_cluster || compute.serverless) {
        const char *key = "serverless";
        if (compute.cluster)
            key = "cluster_id";
        else if (compute.new_cluster)
            key = "new_cluster";
        add_node(description, key, settings_node(description->settings, key));
    }
    compute_clear(&compute);
}

static void add_login(Description *description, const Credentials *credentials, const GError *failure)
{
    if (credentials) {
        add_row(description, "host", "value", credentials->host, credentials->host_origin);
        if (credentials->workspace_id)
            add_row(description, "workspace_id", "value", credentials->workspace_id, credentials->host_origin);
        add_row(description, "login", "value", login_name(credentials->login), credentials->origin);
        return;
    }
    const YamlNode *node = settings_node(description->settings, "host");
    g_autofree char *typed = node ? node_expand(node, NULL) : NULL;
    g_autofree char *host = typed ? host_parse(typed, NULL, NULL) : NULL;
    g_autofree char *origin = host ? node_origin(node) : NULL;
    if (host)
        add_row(description, "host", "value", host, origin);
    add_row(description, "login", "error", failure->message, NULL);
}

static const char *default_of(const char *key)
{
    static const char *const defaults[][2] = {{"engine", "workspace"}, {"timeout", "3600"}, {"retries", "0"},
                                              {"jobs", "1"},           {"analyze", "true"}, {"separate_runs", "false"}};
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        if (streq(defaults[i][0], key))
            return defaults[i][1];
    return NULL;
}

static void add_project(Description *description)
{
    const Settings *settings = description->settings;
    const YamlNode *project = tree_root(settings->project), *overlay = tree_root(settings->overlay);
    add_compute(description);
    add_parameters(description);
    for (guint i = 0; schema_setting(i); i++) {
        const char *key = schema_setting(i);
        bool is_shown_already = text_in(key, "host cluster_id new_cluster serverless parameters");
        if (!is_shown_already)
            add_setting(description, key, settings_node(settings, key), default_of(key));
    }
    add_setting(description, "scopes.notebooks.path",
                node_get(node_get(node_get(project, "scopes"), "notebooks"), "path"), DEFAULT_SOURCES);
    add_setting(description, "_base_catalog", node_get(overlay, "_base_catalog"), NULL);
    add_setting(description, "transforms", node_get(overlay, "transforms"), NULL);
    add_setting(description, "exclude", node_get(overlay, "exclude"), NULL);
    add_setting(description, "include", node_get(overlay, "include"), NULL);
}

cJSON *settings_describe(const Settings *settings, const char *profile)
{
    bool local = false;
    settings_local_engine(settings, &local, NULL);
    g_autoptr(GError) failure = NULL;
    g_autoptr(Credentials) credentials = credentials_find(settings, profile, &failure);
    g_autoptr(GPtrArray) secrets = secrets_known(settings, profile);
    Description description = {settings, cJSON_CreateArray(), secrets};
    if (!local)
        add_login(&description, credentials, failure);
    if (settings->root)
        add_project(&description);
    return description.rows;
}
