#include "settings/logins.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "settings/blocks.h"
#include "settings/host.h"
#include "settings/optional.h"
#include "settings/schema.h"
#include "settings/values.h"

#include <string.h>

typedef struct {
    const char *key; // in a file
    size_t offset;
    const char *variable;
    bool secret;
    const char *other_key, *other_variable; // the Go and Python SDKs differ in some names
} CredentialField;

#define MEMBER(name) #name, offsetof(Credentials, name)
static const CredentialField fields[] = {
    {MEMBER(host), "DATABRICKS_HOST"},
    {MEMBER(workspace_id), "DATABRICKS_WORKSPACE_ID"},
    {MEMBER(account_id), "DATABRICKS_ACCOUNT_ID"},
    {MEMBER(discovery_url), "DATABRICKS_DISCOVERY_URL"},
    {MEMBER(scopes), "DATABRICKS_SCOPES"},
    {MEMBER(group_id), "DATABRICKS_GROUP_ID"},
    {MEMBER(auth_type), "DATABRICKS_AUTH_TYPE"},
    {MEMBER(token), "DATABRICKS_TOKEN", true},
    {MEMBER(client_id), "DATABRICKS_CLIENT_ID"},
    {MEMBER(client_secret), "DATABRICKS_CLIENT_SECRET", true},
    {MEMBER(azure_client_id), "ARM_CLIENT_ID"},
    {MEMBER(azure_client_secret), "ARM_CLIENT_SECRET", true},
    {MEMBER(azure_tenant_id), "ARM_TENANT_ID"},
    {MEMBER(azure_workspace_resource_id), "DATABRICKS_AZURE_RESOURCE_ID"},
    {MEMBER(oidc_token), "DATABRICKS_OIDC_TOKEN", true},
    {MEMBER(oidc_token_filepath), "DATABRICKS_OIDC_TOKEN_FILEPATH", .other_key = "databricks_id_token_filepath",
     .other_variable = "DATABRICKS_OIDC_TOKEN_FILE"},
    {MEMBER(audience), "DATABRICKS_TOKEN_AUDIENCE", .other_key = "token_audience"},
    {MEMBER(github_url), "ACTIONS_ID_TOKEN_REQUEST_URL"},
    {MEMBER(github_token), "ACTIONS_ID_TOKEN_REQUEST_TOKEN", true},
    {0},
};

// Without an auth_type, the login is the first whose `implied_by` field has a value. `needs` lists all that it takes.
static const struct {
    const char *name, *implied_by, *needs;
} logins[] = {
    [LOGIN_TOKEN] = {"pat", "token", "token"},
    [LOGIN_OAUTH] = {"oauth-m2m", "client_secret", "client_id client_secret"},
    [LOGIN_AZURE_SECRET] = {"azure-client-secret", "azure_client_secret",
                            "azure_client_id azure_client_secret azure_tenant_id"},
    [LOGIN_ENV_OIDC] = {"env-oidc", "oidc_token", "oidc_token"},
    [LOGIN_FILE_OIDC] = {"file-oidc", "oidc_token_filepath", "oidc_token_filepath"},
    [LOGIN_GITHUB_OIDC] = {"github-oidc", NULL, "github_url github_token"},
    [LOGIN_DATABRICKS_CLI] = {"databricks-cli", NULL, ""},
    [LOGIN_AZURE_CLI] = {"azure-cli", NULL, ""},
};
#define LOGIN_COUNT ((Login)G_N_ELEMENTS(logins))

static char **slot(const Credentials *credentials, const CredentialField *field)
{
    return G_STRUCT_MEMBER_P(credentials, field->offset);
}

static const char *variable_of(const CredentialField *field)
{
    const char *renamed = streq(field->key, "oidc_token") ? g_getenv("DATABRICKS_OIDC_TOKEN_ENV") : NULL;
    return renamed && *renamed ? renamed : field->variable;
}

static void set_field(Credentials *offer, const CredentialField *field, const char *value)
{
    g_autofree char *text = g_strstrip(g_strdup(value ? value : ""));
    if (*text && !*slot(offer, field))
        *slot(offer, field) = g_steal_pointer(&text);
}

static void set_from_environment(Credentials *offer, const CredentialField *field)
{
    set_field(offer, field, g_getenv(variable_of(field)));
    if (field->other_variable)
        set_field(offer, field, g_getenv(field->other_variable));
}

// Whether the field is what a CI job hands out, which no file could hold.
static bool is_handed_out(const Credentials *offer, const CredentialField *field)
{
    if (streq(field->key, "oidc_token"))
        return streq(offer->auth_type, "env-oidc");
    if (streq(field->key, "oidc_token_filepath"))
        return streq(offer->auth_type, "file-oidc");
    return text_in(field->key, "github_url github_token");
}

// Normalises the host, and adds what the environment hands out.
static Credentials *complete(Credentials *unfinished, GError **error)
{
    g_autoptr(Credentials) offer = unfinished;
    for (const CredentialField *field = fields; field->key; field++)
        if (is_handed_out(offer, field) || streq(field->key, "group_id")) // no login may slip past a group
            set_from_environment(offer, field);
    if (streq(offer->workspace_id, "none"))
        g_clear_pointer(&offer->workspace_id, g_free);
    if (!offer->host)
        return g_steal_pointer(&offer);
    g_autofree char *typed = offer->host;
    if (!offer->account_id)
        offer->account_id = host_account_id(typed);
    offer->host = host_parse(typed, offer->workspace_id ? NULL : &offer->workspace_id, error);
    if (offer->host)
        return g_steal_pointer(&offer);
    g_prefix_error(error, "%s: host: ", offer->host_origin);
    return NULL;
}

Credentials *login_from_profile(const char *file, const Profile *profile, GError **error)
{
    Credentials *offer = g_new0(Credentials, 1);
    offer->profile = g_strdup(profile->name);
    offer->origin = g_strdup_printf("profile [%s] at %s:%d", profile->name, file, profile->line);
    offer->host_origin = g_strdup(offer->origin);
    const char *token_variable = g_hash_table_lookup(profile->values, "oidc_token_env");
    for (const CredentialField *field = fields; field->key; field++) {
        set_field(offer, field, g_hash_table_lookup(profile->values, field->key));
        if (field->other_key)
            set_field(offer, field, g_hash_table_lookup(profile->values, field->other_key));
        if (token_variable && streq(field->key, "oidc_token"))
            set_field(offer, field, g_getenv(token_variable));
    }
    return complete(offer, error);
}

Credentials *login_from_environment(GError **error)
{
    Credentials *offer = g_new0(Credentials, 1);
    for (const CredentialField *field = fields; field->key; field++) {
        set_from_environment(offer, field);
        if (field->secret && *slot(offer, field) && !offer->origin)
            offer->origin = g_strdup(variable_of(field));
    }
    if (!offer->origin)
        offer->origin = g_strdup("the DATABRICKS_* variables");
    offer->host_origin = g_strdup("DATABRICKS_HOST");
    return complete(offer, error);
}

static bool is_variable(const char *secret, const char *variable)
{
    g_autofree char *value = g_strdup(g_getenv(variable));
    return value && streq(secret, g_strstrip(value));
}

Credentials *login_from_project(const Settings *settings, const char *host, GError **error)
{
    g_autoptr(Tree) tree = NULL;
    if (settings->root && !tree_read_optional(settings->root, CREDENTIALS_FILE, &tree, error))
        return NULL;
    if (!schema_check_credentials(tree_root(tree), error))
        return NULL;
    const YamlNode *block = node_get(tree_root(tree), "databricks"), *own_host = node_get(block, "host");
    g_autoptr(Credentials) offer = g_new0(Credentials, 1);
    offer->origin = block ? node_origin(block) : g_strdup(CREDENTIALS_FILE);
    offer->host_origin = own_host ? node_origin(own_host) : NULL;
    if (!node_text(own_host, &offer->host, error))
        return NULL;
    bool passed_over = host && offer->host && !host_serves(host, offer->host);
    for (const CredentialField *field = fields; field->key; field++) {
        const YamlNode *node =
            text_in(field->key, "token client_id client_secret scopes") ? node_get(block, field->key) : NULL;
        // A credential for another host is not expanded, so that its variables need not be set.
        if (node && passed_over)
            set_field(offer, field, node->text);
        else if (node && !node_text(node, slot(offer, field), error))
            return NULL;
        // `token: ${DATABRICKS_TOKEN}` is still the token of DATABRICKS_HOST.
        if (node && field->secret && !offer->host && is_variable(*slot(offer, field), field->variable)) {
            set_field(offer, &fields[0], g_getenv("DATABRICKS_HOST"));
            text_assign(&offer->host_origin, "DATABRICKS_HOST");
        }
    }
    return complete(g_steal_pointer(&offer), error);
}

static bool has(const Credentials *offer, const char *key)
{
    for (const CredentialField *field = fields; field->key; field++)
        if (streq(field->key, key))
            return *slot(offer, field) != NULL;
    return false;
}

static Login implied_login(const Credentials *offer)
{
    for (Login login = LOGIN_TOKEN; login < LOGIN_COUNT; login++)
        if (has(offer, logins[login].implied_by))
            return login;
    if (!offer->client_id)
        return LOGIN_NONE;
    return offer->github_url ? LOGIN_GITHUB_OIDC : LOGIN_OAUTH;
}

bool login_is_offered(const Credentials *offer, const char *host)
{
    if (offer->auth_type)
        return true;
    Login login = implied_login(offer);
    // ARM_* is often set for Terraform's sake. Its token opens a whole Azure subscription, so it goes only to Azure.
    if (login == LOGIN_AZURE_SECRET)
        return host && host_is_azure(host);
    return login != LOGIN_NONE;
}

static bool choose_named(Credentials *offer, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (Login login = LOGIN_TOKEN; login < LOGIN_COUNT; login++) {
        g_ptr_array_add(names, (char *)logins[login].name);
        if (g_ascii_strcasecmp(logins[login].name, offer->auth_type) == 0)
            offer->login = login;
    }
    if (offer->login != LOGIN_NONE)
        return true;
    g_autofree char *list = text_join(names, ", ", names->len);
    return fail(error, ERROR_CONFIG, "%s: the auth_type '%s' is not supported. Use one of: %s.", offer->origin,
                offer->auth_type, list);
}

bool login_decide(Credentials *offer, GError **error)
{
    if (offer->auth_type && !choose_named(offer, error))
        return false;
    if (!offer->auth_type && offer->token && offer->client_secret)
        return fail(error, ERROR_CONFIG,
                    "%s: there is both a token and a client_secret. Remove one, so that it is clear who runs.",
                    offer->origin);
    if (!offer->auth_type)
        offer->login = implied_login(offer);
    if (offer->group_id && !text_in(login_name(offer->login), "oauth-m2m env-oidc file-oidc github-oidc"))
        return fail(error, ERROR_CONFIG,
                    "%s: the %s login cannot act as a group. Use OAuth or OIDC, or remove group_id (as a variable, "
                    "DATABRICKS_GROUP_ID).",
                    offer->origin, login_name(offer->login));
    for (const CredentialField *field = fields; field->key; field++) {
        const char *value = *slot(offer, field);
        bool needed = text_in(field->key, logins[offer->login].needs);
        if (needed && !value && offer->login == LOGIN_GITHUB_OIDC)
            return fail(error, ERROR_CONFIG,
                        "%s: %s is not set. In GitHub Actions, give the job `permissions: id-token: write`.",
                        offer->origin, field->variable);
        if (needed && !value)
            return fail(error, ERROR_CONFIG, "%s: the %s login also needs %s (as a variable, %s).", offer->origin,
                        login_name(offer->login), field->key, variable_of(field));
        bool in_header = (needed && field->secret) || text_in(field->key, "workspace_id azure_workspace_resource_id");
        if (value && in_header && !token_is_well_formed(value))
            return fail(error, ERROR_CONFIG,
                        "%s: the %s holds a space, a line break or another stray character. Paste it again.",
                        offer->origin, field->key);
    }
    return true;
}

const char *login_name(Login login)
{
    return logins[login].name;
}

bool token_is_well_formed(const char *token)
{
    while (g_ascii_isgraph(*token))
        token++;
    return !*token;
}

GPtrArray *credentials_secrets(const Credentials *credentials)
{
    GPtrArray *secrets = g_ptr_array_new();
    for (const CredentialField *field = fields; field->key; field++)
        if (field->secret && *slot(credentials, field))
            g_ptr_array_add(secrets, *slot(credentials, field));
    return secrets;
}

void credentials_free(Credentials *credentials)
{
    for (const CredentialField *field = fields; field->key; field++)
        g_free(*slot(credentials, field));
    g_free(credentials->origin);
    g_free(credentials->host_origin);
    g_free(credentials->warning);
    g_free(credentials->profile);
    g_strfreev(credentials->tool_environment);
    g_free(credentials);
}

// Whether credentials.yaml takes a secret from this variable.
static bool feeds_secret(const YamlNode *block, const char *variable)
{
    g_autofree char *plain = g_strdup_printf("${%s}", variable);
    g_autofree char *with_default = g_strdup_printf("${%s:-", variable);
    for (const CredentialField *field = fields; field->key; field++) {
        const YamlNode *node = field->secret ? node_get(block, field->key) : NULL;
        if (node && node->text && (strstr(node->text, plain) || strstr(node->text, with_default)))
            return true;
    }
    return false;
}

GStrv credentials_child_environment(const Settings *settings)
{
    GStrv environment = g_environ_unsetenv(g_get_environ(), "DATABRICKS_PASSWORD");
    for (const CredentialField *field = fields; field->key; field++)
        if (field->secret)
            environment = g_environ_unsetenv(g_environ_unsetenv(environment, field->variable), variable_of(field));
    g_autoptr(Tree) tree = settings->root ? tree_read(settings->root, CREDENTIALS_FILE, NULL) : NULL;
    g_auto(GStrv) variables = g_listenv();
    for (char **variable = variables; tree && *variable; variable++)
        if (feeds_secret(node_get(tree_root(tree), "databricks"), *variable))
            environment = g_environ_unsetenv(environment, *variable);
    return environment;
}
