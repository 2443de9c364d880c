#include "api/auth_tokens.h"

#include "api/auth_tool.h"
#include "base/error.h"
#include "base/text.h"
#include "settings/host.h"

#include <string.h>

// The id under which Microsoft Entra knows Azure Databricks.
#define AZURE_DATABRICKS "2ff814a6-3304-4ab8-85cb-cd0e6f879c1d"
// For a token whose issuer does not say. If it ends sooner, the workspace's refusal renews it.
#define USUAL_LIFETIME HOUR

// The call that needs the token does the retrying.
static cJSON *send_once(Session *session, Request request, GError **error)
{
    request.resend_safe = true;
    request.retry = RETRY_NEVER;
    g_autoptr(Call) call = http_start(session->http, &request);
    return call_json(call, error);
}

// `fields` alternates keys and values, and ends with a NULL key. `authorization` may be NULL.
static cJSON *post_form(Session *session, const char *url, const char *authorization, const char *const *fields,
                        GError **error)
{
    g_autoptr(GString) query = g_string_new(NULL);
    for (; *fields; fields += 2)
        url_add(query, fields[0], fields[1]);
    g_autoptr(GBytes) body = g_bytes_new(query->str + 1, query->len - 1);
    const char *headers[] = {"Content-Type: application/x-www-form-urlencoded", authorization, NULL};
    return send_once(session, (Request){.method = "POST", .url = url, .headers = headers, .body = body}, error);
}

// OAuth gives the seconds that are left, the Databricks CLI a time, and the Azure CLI seconds since the epoch.
static Millis lifetime_of(const cJSON *reply)
{
    gint64 left = json_int(reply, "expires_in"), ends = json_int(reply, "expires_on");
    Millis expiry;
    if (left > 0)
        return MIN(left, G_MAXUINT32) * SECOND;
    if (parse_time(json_text_or(reply, "expiry", ""), &expiry))
        return expiry - clock_epoch();
    return ends > 0 ? MIN(ends, G_MAXUINT32) * SECOND - clock_epoch() : USUAL_LIFETIME;
}

// Takes the reply, which is NULL after an error.
static bool accept_token(Session *session, cJSON *taken, const char *key, char **token, GError **error)
{
    g_autoptr(cJSON) reply = taken;
    if (!reply)
        return false;
    const char *text = json_text_or(reply, key, "");
    // An issuer may hand out the same token again, which by now is hidden from us too.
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

static bool discover(Session *session, GError **error)
{
    if (session->token_endpoint)
        return true;
    const char *host = session->credentials->host;
    g_autofree char *url = g_strconcat(host, "/oidc/.well-known/oauth-authorization-server", NULL);
    g_autoptr(cJSON) reply = send_once(session, (Request){.url = url}, error);
    if (!reply)
        return false;
    const char *endpoint = json_text_or(reply, "token_endpoint", "");
    const char *authority = strstr(endpoint, "://");
    const char *path = authority ? strchr(authority + 3, '/') : NULL;
    if (!path || !host_serves(host, endpoint))
        return fail(error, ERROR_REFUSED, "the token endpoint '%s' is not on that host, so no secret was sent to it",
                    endpoint);
    // Built on our own spelling of the host, so that no second reading of the URL can lead elsewhere.
    session->token_endpoint = g_strconcat(host, path, NULL);
    return true;
}

static bool use_personal_token(Session *session, GError **error G_GNUC_UNUSED)
{
    text_assign(&session->token, session->credentials->token);
    session->lifetime = NEVER;
    return true;
}

static bool use_client_secret(Session *session, GError **error)
{
    g_autofree char *pair =
        g_strconcat(session->credentials->client_id, ":", session->credentials->client_secret, NULL);
    g_autofree char *encoded = g_base64_encode((const guchar *)pair, strlen(pair));
    if (!session->token)
        http_keep_secret(session->http, encoded);
    if (!discover(session, error))
        return false;
    g_autofree char *basic = g_strconcat("Authorization: Basic ", encoded, NULL);
    const char *fields[] = {"grant_type", "client_credentials", "scope", "all-apis", NULL};
    cJSON *reply = post_form(session, session->token_endpoint, basic, fields, error);
    return accept_token(session, reply, "access_token", &session->token, error);
}

static bool exchange(Session *session, const char *jwt, GError **error)
{
    http_keep_secret(session->http, jwt);
    if (!discover(session, error))
        return false;
    // clang-format off
    const char *fields[] = {
        "grant_type", "urn:ietf:params:oauth:grant-type:token-exchange",
        "subject_token", jwt,
        "subject_token_type", "urn:ietf:params:oauth:token-type:jwt",
        "scope", "all-apis",
        "client_id", session->credentials->client_id,
        NULL};
    // clang-format on
    cJSON *reply = post_form(session, session->token_endpoint, NULL, fields, error);
    return accept_token(session, reply, "access_token", &session->token, error);
}

static bool use_oidc_variable(Session *session, GError **error)
{
    return exchange(session, session->credentials->oidc_token, error);
}

// Read each time, since whoever provides the file rotates it.
static bool use_oidc_file(Session *session, GError **error)
{
    g_autofree char *jwt = file_read_text(session->credentials->oidc_token_filepath, MEGABYTE, error);
    return jwt && exchange(session, g_strstrip(jwt), error);
}

static bool use_github_oidc(Session *session, GError **error)
{
    const Credentials *credentials = session->credentials;
    g_autofree char *issuer = host_parse(credentials->github_url, NULL, error);
    if (!issuer || !discover(session, error))
        return false;
    g_autoptr(GString) url = g_string_new(credentials->github_url);
    url_add(url, "audience", credentials->audience ? credentials->audience : session->token_endpoint);
    g_autofree char *bearer = g_strconcat("Authorization: Bearer ", credentials->github_token, NULL);
    cJSON *reply = send_once(session, (Request){.url = url->str, .headers = (const char *[]){bearer, NULL}}, error);
    return accept_token(session, reply, "value", &session->github_jwt, error) &&
           exchange(session, session->github_jwt, error);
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

static bool ask_entra(Session *session, const char *resource, char **token, GError **error)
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
    return accept_token(session, post_form(session, url, NULL, fields, error), "access_token", token, error);
}

static bool use_azure_secret(Session *session, GError **error)
{
    const char *management = azure_cloud(session->credentials->host)->management;
    return ask_entra(session, management, &session->management_token, error) &&
           ask_entra(session, AZURE_DATABRICKS, &session->token, error);
}

static bool use_databricks_cli(Session *session, GError **error)
{
    const Credentials *credentials = session->credentials;
    const char *named = g_getenv("DATABRICKS_CLI_PATH"), *profile = credentials->profile;
    const char *argv[] = {named && *named ? named : "databricks", "auth", "token", profile ? "--profile" : "--host",
                          profile ? profile : credentials->host,  NULL};
    cJSON *reply = auth_tool_run(session->http, argv, session->credentials->tool_environment, error);
    return accept_token(session, reply, "access_token", &session->token, error);
}

static bool use_azure_cli(Session *session, GError **error)
{
    const char *tenant = session->credentials->azure_tenant_id;
    const char *argv[] = {"az",       "account", "get-access-token",         "--resource", AZURE_DATABRICKS,
                          "--output", "json",    tenant ? "--tenant" : NULL, tenant,       NULL};
    cJSON *reply = auth_tool_run(session->http, argv, session->credentials->tool_environment, error);
    return accept_token(session, reply, "accessToken", &session->token, error);
}

#define CHECK_FEDERATION "Check the service principal's federation policy: its issuer, subject and audience."

static const struct {
    bool (*renew)(Session *session, GError **error);
    const char *fix;
} methods[] = {
    [LOGIN_TOKEN] = {use_personal_token},
    [LOGIN_OAUTH] = {use_client_secret, "Check the client id, and that its secret has not expired."},
    [LOGIN_AZURE_SECRET] = {use_azure_secret, "Check the tenant, the client id, and that its secret has not expired."},
    [LOGIN_ENV_OIDC] = {use_oidc_variable, CHECK_FEDERATION},
    [LOGIN_FILE_OIDC] = {use_oidc_file, CHECK_FEDERATION},
    [LOGIN_GITHUB_OIDC] = {use_github_oidc, CHECK_FEDERATION},
    [LOGIN_DATABRICKS_CLI] = {use_databricks_cli, "Install the Databricks CLI and run `databricks auth login`."},
    [LOGIN_AZURE_CLI] = {use_azure_cli, "Install the Azure CLI and run `az login`."},
};

bool session_renew(Session *session, GError **error)
{
    const Credentials *credentials = session->credentials;
    g_autoptr(GError) cause = NULL;
    if (methods[credentials->login].renew(session, &cause))
        return true;
    if (error_is(cause, ERROR_UNREACHABLE) || error_is(cause, ERROR_INTERRUPTED) || error_is(cause, ERROR_USAGE))
        return fail_with(error, &cause);
    // Always a denial: the caller must not take a missing token endpoint for a missing notebook.
    return fail(error, ERROR_DENIED, "cannot log in to %s with %s: %s\n%s", credentials->host, credentials->origin,
                cause->message, methods[credentials->login].fix);
}
