#include "api/auth_tokens.h"

#include "base/error.h"
#include "base/text.h"
#include "settings/host.h"

#include <string.h>

// The id under which Microsoft Entra knows Azure Databricks.
#define AZURE_DATABRICKS "2ff814a6-3304-4ab8-85cb-cd0e6f879c1d"
// For a token whose issuer does not say. If it ends sooner, the workspace's refusal renews it.
#define DEFAULT_LIFETIME HOUR

// A login is a list of steps. `start` sends a request or runs a tool, and `finish` is given the JSON that comes back.
// A step that has nothing to wait for starts neither, and is then over.
struct LoginStep {
    bool (*start)(Session *session, GError **error);
    bool (*finish)(Session *session, const cJSON *reply, GError **error);
    bool is_optional; // a server that does not know the request counts as giving an empty reply
};

// It is not tried again here, because the call that needs the token does the retrying.
static void send_once(Session *session, Request request)
{
    request.resend_safe = true;
    request.retry = RETRY_NEVER;
    session->call = http_start(session->http, &request);
}

// `fields` alternates keys and values, and ends with a NULL key. `authorization` may be NULL.
static void post_form(Session *session, const char *url, const char *authorization, const char *const *fields)
{
    g_autoptr(GString) query = g_string_new(NULL);
    for (; *fields; fields += 2)
        url_add(query, fields[0], fields[1]);
    g_autoptr(GBytes) body = g_bytes_new(query->str + 1, query->len - 1); // without the question mark
    const char *headers[] = {"Content-Type: application/x-www-form-urlencoded", authorization, NULL};
    send_once(session, (Request){.method = "POST", .url = url, .headers = headers, .body = body});
}

static bool run_tool(Session *session, const char *const *argv, GError **error)
{
    session->tool = login_tool_start(session->http, argv, session->credentials->tool_environment, error);
    return session->tool != NULL;
}

// OAuth gives the seconds that are left, the Databricks CLI a time, and the Azure CLI seconds since the epoch.
static Millis lifetime_of(const cJSON *reply)
{
    gint64 left = json_int(reply, "expires_in");
    if (left > 0)
        return MIN(left, G_MAXUINT32) * SECOND;
    Millis expiry;
    if (parse_time(json_text_or(reply, "expiry", ""), &expiry))
        return expiry - clock_epoch();
    gint64 ends = json_int(reply, "expires_on");
    if (ends > 0)
        return MIN(ends, G_MAXUINT32) * SECOND - clock_epoch();
    return DEFAULT_LIFETIME;
}

// Stores the reply's member `key` in *token.
static bool accept_token(Session *session, const cJSON *reply, const char *key, char **token, GError **error)
{
    const char *text = json_text_or(reply, key, "");
    // An issuer may hand out the same token again. It is a known secret by then, so the reply has it redacted.
    bool repeated = *token && streq(text, "[redacted]");
    if (!*text || !token_is_well_formed(text))
        return fail(error, ERROR_DENIED, "the reply holds no usable token");
    if (!repeated) {
        text_assign(token, text);
        http_keep_secret(session->http, text);
    }
    session->lifetime = lifetime_of(reply);
    return true;
}

static bool take_access_token(Session *session, const cJSON *reply, GError **error)
{
    return accept_token(session, reply, "access_token", &session->token, error);
}

static bool use_personal_token(Session *session, GError **error G_GNUC_UNUSED)
{
    text_assign(&session->token, session->credentials->token);
    session->lifetime = NEVER;
    return true;
}

static bool ask_for_metadata(Session *session, GError **error G_GNUC_UNUSED)
{
    if (session->host_metadata)
        return true;
    g_autofree char *url = g_strconcat(session->credentials->host, "/.well-known/databricks-config", NULL);
    send_once(session, (Request){.url = url});
    return true;
}

static bool take_metadata(Session *session, const cJSON *reply, GError **error G_GNUC_UNUSED)
{
    json_assign(&session->host_metadata, reply);
    return true;
}

static const char *account_id(const Session *session)
{
    const char *given = session->credentials->account_id;
    return given ? given : json_text_or(session->host_metadata, "account_id", NULL);
}

// The URL on our own spelling of the host, so that no second reading of it can lead elsewhere. NULL if it is not there.
static char *on_own_host(const Session *session, const char *url)
{
    const char *host = session->credentials->host;
    const char *authority = strstr(url, "://");
    const char *path = authority ? strchr(authority + strlen("://"), '/') : NULL;
    return path && host_serves(host, url) ? g_strconcat(host, path, NULL) : NULL;
}

// A host that serves many workspaces has its login below the account.
static char *discovery_url(const Session *session, GError **error)
{
    const char *given = session->credentials->discovery_url;
    if (given) {
        char *url = on_own_host(session, given);
        return url ? url : fail_null(error, ERROR_REFUSED, "the discovery_url is not on that host");
    }
    g_autofree char *named = on_own_host(session, json_text_or(session->host_metadata, "oidc_endpoint", ""));
    g_autoptr(GString) url = g_string_new(named ? named : session->credentials->host);
    if (!named)
        g_string_append(url, "/oidc");
    if (strstr(url->str, "{account_id}") && !account_id(session))
        return fail_null(error, ERROR_CONFIG,
                         "%s serves many workspaces, so its login needs your account's id. Set DATABRICKS_ACCOUNT_ID, "
                         "or `account_id` in the profile, or add `?a=ID` to the host.",
                         session->credentials->host);
    g_autofree char *account = g_uri_escape_string(account_id(session) ? account_id(session) : "", NULL, false);
    g_string_replace(url, "{account_id}", account, 0);
    const char *slash = g_str_has_suffix(url->str, "/") ? "" : "/";
    return g_strconcat(url->str, slash, ".well-known/oauth-authorization-server", NULL);
}

static bool ask_for_endpoint(Session *session, GError **error)
{
    if (session->token_endpoint)
        return true;
    g_autofree char *url = discovery_url(session, error);
    if (!url)
        return false;
    send_once(session, (Request){.url = url});
    return true;
}

static bool take_endpoint(Session *session, const cJSON *reply, GError **error)
{
    const char *endpoint = json_text_or(reply, "token_endpoint", "");
    session->token_endpoint = on_own_host(session, endpoint);
    if (!session->token_endpoint)
        return fail(error, ERROR_REFUSED, "the token endpoint '%s' is not on that host, so no secret was sent to it",
                    endpoint);
    return true;
}

// People separate them with commas, and OAuth with spaces.
static char *scopes_to_ask_for(const Credentials *credentials)
{
    g_auto(GStrv) typed = g_strsplit_set(credentials->scopes ? credentials->scopes : "", ", \t", -1);
    g_autoptr(GPtrArray) scopes = g_ptr_array_new();
    for (char **scope = typed; *scope; scope++)
        if (**scope && !g_ptr_array_find_with_equal_func(scopes, *scope, g_str_equal, NULL))
            g_ptr_array_add(scopes, *scope);
    return scopes->len ? text_join(scopes, " ", scopes->len) : g_strdup("all-apis");
}

static bool send_client_secret(Session *session, GError **error G_GNUC_UNUSED)
{
    const Credentials *credentials = session->credentials;
    g_autofree char *pair = g_strconcat(credentials->client_id, ":", credentials->client_secret, NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
    http_keep_secret(session->http, encoded);
    g_autofree char *basic = g_strconcat("Authorization: Basic ", encoded, NULL);
    g_autofree char *scopes = scopes_to_ask_for(credentials);
    const char *group = credentials->group_id;
    const char *fields[] = {"grant_type", "client_credentials", "scope", scopes, "assume_group", group, NULL};
    post_form(session, session->token_endpoint, basic, fields);
    return true;
}

static void exchange(Session *session, const char *jwt)
{
    http_keep_secret(session->http, jwt);
    g_autofree char *scopes = scopes_to_ask_for(session->credentials);
    // clang-format off
    const char *fields[] = {
        "grant_type", "urn:ietf:params:oauth:grant-type:token-exchange",
        "subject_token", jwt,
        "subject_token_type", "urn:ietf:params:oauth:token-type:jwt",
        "scope", scopes,
        "assume_group", session->credentials->group_id,
        "client_id", session->credentials->client_id,
        NULL};
    // clang-format on
    post_form(session, session->token_endpoint, NULL, fields);
}

static bool exchange_oidc_variable(Session *session, GError **error G_GNUC_UNUSED)
{
    exchange(session, session->credentials->oidc_token);
    return true;
}

// Read each time, since whoever provides the file rotates it.
static bool exchange_oidc_file(Session *session, GError **error)
{
    g_autofree char *jwt = file_read_text(session->credentials->oidc_token_filepath, MEGABYTE, error);
    if (!jwt)
        return false;
    exchange(session, g_strstrip(jwt));
    return true;
}

static const char *audience(const Session *session)
{
    if (session->credentials->audience)
        return session->credentials->audience;
    const cJSON *defaults = json_get(session->host_metadata, "token_federation_default_oidc_audiences");
    const char *first = json_text_or(cJSON_GetArrayItem(defaults, 0), NULL, NULL);
    if (first)
        return first;
    bool serves_an_account = json_get(session->host_metadata, "oidc_endpoint") &&
                             !json_text_or(session->host_metadata, "workspace_id", NULL);
    return serves_an_account && account_id(session) ? account_id(session) : session->token_endpoint;
}

static bool ask_github(Session *session, GError **error)
{
    const Credentials *credentials = session->credentials;
    // The job's token goes only to a URL that would be acceptable as a workspace's host.
    g_autofree char *issuer = host_parse(credentials->github_url, NULL, error);
    if (!issuer)
        return false;
    g_autoptr(GString) url = g_string_new(credentials->github_url);
    url_add(url, "audience", audience(session));
    g_autofree char *bearer = g_strconcat("Authorization: Bearer ", credentials->github_token, NULL);
    send_once(session, (Request){.url = url->str, .headers = (const char *[]){bearer, NULL}});
    return true;
}

static bool take_github_jwt(Session *session, const cJSON *reply, GError **error)
{
    return accept_token(session, reply, "value", &session->github_jwt, error);
}

static bool exchange_github_jwt(Session *session, GError **error G_GNUC_UNUSED)
{
    exchange(session, session->github_jwt);
    return true;
}

typedef struct {
    const char *suffix, *login, *management;
} AzureCloud;

static const AzureCloud *azure_cloud(const char *host)
{
    static const AzureCloud clouds[] = {
        {".azure.us", "login.microsoftonline.us", "https://management.core.usgovcloudapi.net/"},
        {".azure.cn", "login.chinacloudapi.cn", "https://management.core.chinacloudapi.cn/"},
        {"", "login.microsoftonline.com", "https://management.core.windows.net/"},
    };
    const AzureCloud *cloud = clouds;
    while (!g_str_has_suffix(host, cloud->suffix))
        cloud++;
    return cloud;
}

static bool ask_entra(Session *session, const char *resource, GError **error)
{
    const Credentials *credentials = session->credentials;
    const char *named = g_getenv("AZURE_AUTHORITY_HOST");
    g_autofree char *login = host_parse(named && *named ? named : azure_cloud(credentials->host)->login, NULL, error);
    if (!login) {
        g_prefix_error(error, "AZURE_AUTHORITY_HOST: ");
        return false;
    }
    g_autofree char *tenant = g_uri_escape_string(credentials->azure_tenant_id, NULL, false);
    g_autofree char *url = g_strdup_printf("%s/%s/oauth2/token", login, tenant);
    // clang-format off
    const char *fields[] = {
        "grant_type", "client_credentials",
        "client_id", credentials->azure_client_id,
        "client_secret", credentials->azure_client_secret,
        "resource", resource,
        NULL};
    // clang-format on
    post_form(session, url, NULL, fields);
    return true;
}

static bool ask_entra_for_management(Session *session, GError **error)
{
    return ask_entra(session, azure_cloud(session->credentials->host)->management, error);
}

static bool take_management_token(Session *session, const cJSON *reply, GError **error)
{
    return accept_token(session, reply, "access_token", &session->management_token, error);
}

static bool ask_entra_for_databricks(Session *session, GError **error)
{
    return ask_entra(session, AZURE_DATABRICKS, error);
}

static bool run_databricks_cli(Session *session, GError **error)
{
    const Credentials *credentials = session->credentials;
    const char *named = g_getenv("DATABRICKS_CLI_PATH");
    const char *program = named && *named ? named : "databricks";
    const char *option = credentials->profile ? "--profile" : "--host";
    const char *value = credentials->profile ? credentials->profile : credentials->host;
    return run_tool(session, (const char *[]){program, "auth", "token", option, value, NULL}, error);
}

static bool run_azure_cli(Session *session, GError **error)
{
    const char *tenant = session->credentials->azure_tenant_id;
    const char *option = tenant ? "--tenant" : NULL; // without a tenant, the arguments end here
    const char *argv[] = {
        "az", "account", "get-access-token", "--resource", AZURE_DATABRICKS, "--output", "json", option, tenant, NULL};
    return run_tool(session, argv, error);
}

static bool take_azure_cli_token(Session *session, const cJSON *reply, GError **error)
{
    return accept_token(session, reply, "accessToken", &session->token, error);
}

static const LoginStep personal_token = {use_personal_token};
static const LoginStep metadata = {ask_for_metadata, take_metadata, .is_optional = true};
static const LoginStep discovery = {ask_for_endpoint, take_endpoint};
static const LoginStep client_secret = {send_client_secret, take_access_token};
static const LoginStep oidc_variable = {exchange_oidc_variable, take_access_token};
static const LoginStep oidc_file = {exchange_oidc_file, take_access_token};
static const LoginStep github_jwt = {ask_github, take_github_jwt};
static const LoginStep github_exchange = {exchange_github_jwt, take_access_token};
static const LoginStep entra_management = {ask_entra_for_management, take_management_token};
static const LoginStep entra_databricks = {ask_entra_for_databricks, take_access_token};
static const LoginStep databricks_cli = {run_databricks_cli, take_access_token};
static const LoginStep azure_cli = {run_azure_cli, take_azure_cli_token};

#define MOST_STEPS 4
#define CHECK_FEDERATION "Check the service principal's federation policy: its issuer, subject and audience."

static const struct {
    const LoginStep *steps[MOST_STEPS + 1]; // ending with NULL
    const char *fix;
} methods[] = {
    [LOGIN_TOKEN] = {{&personal_token}},
    [LOGIN_OAUTH] = {{&metadata, &discovery, &client_secret},
                     "Check the client id, and that its secret has not expired."},
    [LOGIN_AZURE_SECRET] = {{&entra_management, &entra_databricks},
                            "Check the tenant, the client id, and that its secret has not expired."},
    [LOGIN_ENV_OIDC] = {{&metadata, &discovery, &oidc_variable}, CHECK_FEDERATION},
    [LOGIN_FILE_OIDC] = {{&metadata, &discovery, &oidc_file}, CHECK_FEDERATION},
    [LOGIN_GITHUB_OIDC] = {{&metadata, &discovery, &github_jwt, &github_exchange}, CHECK_FEDERATION},
    [LOGIN_DATABRICKS_CLI] = {{&databricks_cli}, "Install the Databricks CLI and run `databricks auth login`."},
    [LOGIN_AZURE_CLI] = {{&azure_cli}, "Install the Azure CLI and run `az login`."},
};

static bool step_has_started(const Session *session)
{
    return session->call || session->tool;
}

static bool step_is_answered(Session *session)
{
    return session->call ? call_done(session->call) : login_tool_done(session->tool);
}

static void forget_step(Session *session)
{
    g_clear_pointer(&session->call, call_free);
    g_clear_pointer(&session->tool, login_tool_free);
}

// Whether the server did answer, but not with a document, and asking again would change nothing.
static bool has_no_such_document(Call *call)
{
    long status = call_reply(call)->status;
    bool may_pass = status == HTTP_TOO_MANY_REQUESTS || status > HTTP_NOT_IMPLEMENTED;
    return status && !may_pass && !call_wait(call, NULL);
}

static cJSON *take_step_reply(Session *session, const LoginStep *step, GError **error)
{
    if (session->tool)
        return login_tool_json(session->tool, error);
    if (step->is_optional && has_no_such_document(session->call))
        return cJSON_CreateObject();
    return call_json(session->call, error);
}

static bool finish_step(Session *session, const LoginStep *step, GError **error)
{
    g_autoptr(cJSON) reply = take_step_reply(session, step, error);
    forget_step(session);
    if (!reply)
        return false;
    return step->finish(session, reply, error);
}

static TokenState take_steps(Session *session, GError **error)
{
    for (; *session->step; session->step++) {
        const LoginStep *step = *session->step;
        if (!step_has_started(session) && !step->start(session, error))
            return TOKEN_FAILED;
        if (!step_has_started(session))
            continue;
        if (!step_is_answered(session))
            return TOKEN_PENDING;
        if (!finish_step(session, step, error))
            return TOKEN_FAILED;
    }
    return TOKEN_READY;
}

// Most failures become denials: the caller must not take a missing token endpoint for a missing notebook.
static GError *explain_failure(const Credentials *credentials, const GError *cause)
{
    if (error_is(cause, ERROR_UNREACHABLE) || error_is(cause, ERROR_USAGE))
        return g_error_copy(cause);
    if (reason_is_network_block(cause->message))
        return g_error_new(ERROR_DOMAIN, ERROR_REFUSED, "cannot log in to %s: %s", credentials->host, cause->message);
    GError *error = g_error_new(ERROR_DOMAIN, ERROR_DENIED, "cannot log in to %s with %s: %s", credentials->host,
                                credentials->origin, cause->message);
    bool asks_for_scopes = methods[credentials->login].steps[0] == &metadata;
    g_autofree char *scopes = scopes_to_ask_for(credentials);
    if (asks_for_scopes && g_regex_match_simple("scope", cause->message, G_REGEX_CASELESS, 0))
        error_append(&error,
                     "The login asked for the scopes '%s'. Name those that the secret has, with `scopes` in the "
                     "profile or in " CREDENTIALS_FILE ", or with DATABRICKS_SCOPES.",
                     scopes);
    else
        error_append(&error, "%s", methods[credentials->login].fix);
    return error;
}

TokenState session_log_in(Session *session, GError **error)
{
    if (!session->step) {
        session->step = methods[session->credentials->login].steps;
        session->asked_at = clock_now();
    }
    g_autoptr(GError) cause = NULL;
    TokenState state = take_steps(session, &cause);
    if (state != TOKEN_PENDING)
        session->step = NULL;
    if (cause)
        g_propagate_error(error, explain_failure(session->credentials, cause));
    return state;
}

void session_clear(Session *session)
{
    forget_step(session);
    cJSON_Delete(session->host_metadata);
    g_free(session->token_endpoint);
    g_free(session->token);
    g_free(session->management_token);
    g_free(session->github_jwt);
}
