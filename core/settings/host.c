#include "settings/host.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

#define HTTP_PORT 80
#define HTTPS_PORT 443
#define EXAMPLE "https://dbc-1234.cloud.databricks.com"

static bool is_loopback(const char *name)
{
    return text_in(name, "localhost ::1") || (g_str_has_prefix(name, "127.") && g_hostname_is_ip_address(name));
}

static bool is_host_name(const char *name)
{
    const char *allowed = strchr(name, ':') ? "0123456789abcdef:." : G_CSET_a_2_z G_CSET_DIGITS "-._";
    return *name && !name[strspn(name, allowed)];
}

#define ID_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_.:"

// The value of the first of those keys in the URL's query that is made of those characters.
static char *query_value(const char *url, const char *keys, const char *characters)
{
    const char *mark = strchr(url, '?');
    g_autofree char *query = mark ? g_strndup(mark + 1, strcspn(mark + 1, "# \t\r\n")) : g_strdup("");
    g_auto(GStrv) pairs = g_strsplit(query, "&", -1);
    for (char **pair = pairs; *pair; pair++) {
        g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
        if (!parts[0] || !parts[1] || !text_in(parts[0], keys))
            continue;
        if (*parts[1] && !parts[1][strspn(parts[1], characters)])
            return g_strdup(parts[1]);
    }
    return NULL;
}

// As in the SDKs, only `w` may be something other than a number.
static char *workspace_id_in(const char *url)
{
    char *id = query_value(url, "w", ID_CHARACTERS);
    return id ? id : query_value(url, "o workspace_id", G_CSET_DIGITS);
}

char *host_account_id(const char *typed)
{
    return query_value(typed, "a account_id", ID_CHARACTERS);
}

const char *host_id_key(const char *workspace_id)
{
    return workspace_id && workspace_id[strspn(workspace_id, G_CSET_DIGITS)] ? "w" : "o";
}

char *host_with_id(const char *host, const char *workspace_id)
{
    if (!workspace_id)
        return g_strdup(host);
    return g_strdup_printf("%s/?%s=%s", host, host_id_key(workspace_id), workspace_id);
}

char *host_parse(const char *typed, char **workspace_id, GError **error)
{
    g_autofree char *text = g_strstrip(g_ascii_strdown(typed, -1));
    bool has_scheme = g_str_has_prefix(text + strcspn(text, ":/"), "://");
    g_autofree char *url = g_strconcat(has_scheme ? "" : "https://", text, NULL);
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_NON_DNS, NULL);
    const char *name = uri ? g_uri_get_host(uri) : NULL;
    if (!name || !is_host_name(name) || text_in(name, "http https") || !text_in(g_uri_get_scheme(uri), "http https"))
        return fail_null(error, ERROR_CONFIG,
                         "this is not a workspace's URL. Write one such as " EXAMPLE
                         ", with no quotes or spaces in it.");
    if (g_uri_get_userinfo(uri))
        return fail_null(error, ERROR_CONFIG, "the URL holds a user name or password. Remove everything up to the @.");
    bool secure = streq(g_uri_get_scheme(uri), "https");
    if (!secure && !is_loopback(name))
        return fail_null(error, ERROR_CONFIG, "plain http:// would expose the credential. Write https://%s.", name);
    if (workspace_id)
        *workspace_id = workspace_id_in(typed);
    int port = g_uri_get_port(uri);
    if (port == (secure ? HTTPS_PORT : HTTP_PORT))
        port = -1; // left out, so that one host has one spelling
    return g_uri_join(G_URI_FLAGS_NONE, g_uri_get_scheme(uri), NULL, name, port, "", NULL, NULL);
}

bool host_is_azure(const char *host)
{
    return g_str_has_suffix(host, ".azuredatabricks.net") || g_str_has_suffix(host, ".databricks.azure.us") ||
           g_str_has_suffix(host, ".databricks.azure.cn");
}

bool host_serves(const char *host, const char *url)
{
    g_autofree char *other = host_parse(url, NULL, NULL);
    return streq(host, other);
}
