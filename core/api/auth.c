#include "api/auth.h"

#include "api/auth_tokens.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

// A token is renewed this long before it ends, or halfway through a short life.
#define RENEWAL_MARGIN (5 * MINUTE)
// A refusal can also mean a missing permission, which no new token cures. So after a few renewals in quick
// succession, refusals are believed for a while.
#define QUICK_RENEWALS 5
#define QUICK (10 * SECOND)

typedef struct {
    Authorizer authorizer;
    Session session;
    GStrv headers; // NULL when a new token is needed
    Millis obtained_at, renew_at;
    int quick_renewals;
    GError *refusal; // of the latest login, which is not tried again before renew_at
} Auth;

static void add_header(GStrvBuilder *headers, const char *start, const char *value)
{
    g_autofree char *line = value ? g_strconcat(start, value, NULL) : NULL;
    if (line)
        g_strv_builder_add(headers, line);
}

static GStrv make_headers(const Session *session)
{
    g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
    add_header(headers, "Authorization: Bearer ", session->token);
    add_header(headers, "X-Databricks-Workspace-Id: ", session->credentials->workspace_id);
    add_header(headers, "X-Databricks-Azure-SP-Management-Token: ", session->management_token);
    add_header(headers,
               "X-Databricks-Azure-Workspace-Resource-Id: ", session->credentials->azure_workspace_resource_id);
    return g_strv_builder_end(headers);
}

static const char *const *current_headers(Authorizer *authorizer, GError **error)
{
    Auth *auth = (Auth *)authorizer;
    Millis now = clock_now();
    if (auth->headers && now < auth->renew_at)
        return (const char *const *)auth->headers;
    if (auth->refusal && now < auth->renew_at) {
        g_propagate_error(error, g_error_copy(auth->refusal));
        return NULL;
    }
    g_clear_error(&auth->refusal);
    g_autoptr(GError) cause = NULL;
    if (session_renew(&auth->session, &cause)) {
        Millis lifetime = auth->session.lifetime;
        g_strfreev(auth->headers);
        auth->headers = make_headers(&auth->session);
        auth->obtained_at = clock_now();
        auth->renew_at = lifetime == NEVER ? NEVER : now + MAX(lifetime - MIN(lifetime / 2, RENEWAL_MARGIN), SECOND);
    } else if (auth->headers && !error_is(cause, ERROR_INTERRUPTED)) {
        auth->renew_at = clock_now() + QUICK; // the old token serves until the workspace refuses it
    } else {
        auth->refusal = error_is(cause, ERROR_DENIED) ? g_error_copy(cause) : NULL;
        auth->renew_at = clock_now() + QUICK;
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    return (const char *const *)auth->headers;
}

static bool on_rejected(Authorizer *authorizer, const char *authorization)
{
    Auth *auth = (Auth *)authorizer;
    if (auth->session.credentials->login == LOGIN_TOKEN)
        return false;
    if (!auth->headers || !streq(auth->headers[0], authorization))
        return true; // another call has met the same refusal
    auth->quick_renewals = clock_now() - auth->obtained_at < QUICK ? auth->quick_renewals + 1 : 0;
    if (auth->quick_renewals > QUICK_RENEWALS)
        return false;
    g_clear_pointer(&auth->headers, g_strfreev);
    return true;
}

Authorizer *auth_new(Http *http, const Credentials *credentials)
{
    Auth *auth = g_new(Auth, 1);
    *auth = (Auth){.authorizer = {current_headers, on_rejected}, .session = {http, credentials}};
    g_autoptr(GPtrArray) secrets = credentials_secrets(credentials);
    FOR_EACH (const char, secret, secrets) {
        g_autofree char *as_in_a_form = g_uri_escape_string(secret, NULL, false);
        http_keep_secret(http, secret);
        if (!streq(as_in_a_form, secret))
            http_keep_secret(http, as_in_a_form);
    }
    return &auth->authorizer;
}

void auth_free(Authorizer *authorizer)
{
    Auth *auth = (Auth *)authorizer;
    g_free(auth->session.token_endpoint);
    g_free(auth->session.token);
    g_free(auth->session.management_token);
    g_free(auth->session.github_jwt);
    g_strfreev(auth->headers);
    g_clear_error(&auth->refusal);
    g_free(auth);
}
