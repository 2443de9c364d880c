#include "api/auth.h"

#include "api/auth_tokens.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

// A token is renewed this long before it ends, or halfway through a short life.
#define RENEWAL_MARGIN (5 * MINUTE)
// A refusal can also mean a missing permission, which no new token cures. So once this many young tokens in a row have
// been refused, refusals are believed until the token has aged.
#define MOST_YOUNG_REFUSALS 5
#define YOUNG_FOR (10 * SECOND)
// After a login that was denied, or that failed while the old token still serves, no other is made for this long.
#define LOGIN_PAUSE (10 * SECOND)
// Any other failure stands just long enough to reach all the calls that were waiting for that login. It is shorter than
// their first pause, so that their next attempt makes a new one.
#define FAILURE_SHARED_FOR ((Millis)50)

typedef struct {
    Authorizer authorizer;
    Session session;
    GStrv headers;   // NULL when a new token is needed
    GError *failure; // of the latest login, if it left us without a token
    Millis obtained_at, expires_at;
    Millis next_login; // until then, the headers or the failure stand
    int young_refusals;
} Auth;

static void add_header(GStrvBuilder *headers, const char *start, const char *value)
{
    if (!value)
        return;
    g_autofree char *line = g_strconcat(start, value, NULL);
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

static Millis expiry_time(const Session *session)
{
    return session->lifetime == NEVER ? NEVER : session->asked_at + session->lifetime;
}

static Millis renewal_time(const Session *session)
{
    if (session->lifetime == NEVER)
        return NEVER;
    Millis margin = MIN(session->lifetime / 2, RENEWAL_MARGIN);
    return expiry_time(session) - margin;
}

// False while the login is pending. Otherwise it leaves either headers or a failure.
static bool advance_login(Auth *auth)
{
    g_clear_error(&auth->failure);
    g_autoptr(GError) cause = NULL;
    TokenState state = session_log_in(&auth->session, &cause);
    if (state == TOKEN_PENDING)
        return false;
    Millis now = clock_now();
    if (state == TOKEN_READY) {
        g_strfreev(auth->headers);
        auth->headers = make_headers(&auth->session);
        auth->obtained_at = now;
        auth->expires_at = expiry_time(&auth->session);
        // However long the login took, its token serves the calls that waited for it.
        auth->next_login = MAX(renewal_time(&auth->session), now + SECOND);
    } else if (auth->headers) {
        auth->next_login = now + LOGIN_PAUSE; // the old token serves until the workspace refuses it
    } else {
        auth->next_login = now + (error_is(cause, ERROR_DENIED) ? LOGIN_PAUSE : FAILURE_SHARED_FOR);
        auth->failure = g_steal_pointer(&cause);
    }
    return true;
}

static TokenState current_headers(Authorizer *authorizer, const char *const **headers, GError **error)
{
    Auth *auth = (Auth *)authorizer;
    bool is_logging_in = clock_now() >= auth->next_login && !advance_login(auth);
    // A slow login must not hold up a cancel, or anything else, while the old token is still good.
    if (is_logging_in && (!auth->headers || clock_now() >= auth->expires_at))
        return TOKEN_PENDING;
    if (auth->failure) {
        g_propagate_error(error, g_error_copy(auth->failure));
        return TOKEN_FAILED;
    }
    *headers = (const char *const *)auth->headers;
    return TOKEN_READY;
}

static bool on_rejected(Authorizer *authorizer, const char *authorization)
{
    Auth *auth = (Auth *)authorizer;
    if (auth->session.credentials->login == LOGIN_TOKEN)
        return false;
    if (!auth->headers || !streq(auth->headers[0], authorization))
        return true; // another call has met the same refusal
    if (clock_now() - auth->obtained_at < YOUNG_FOR)
        auth->young_refusals++;
    else
        auth->young_refusals = 0;
    if (auth->young_refusals > MOST_YOUNG_REFUSALS)
        return false;
    g_clear_pointer(&auth->headers, g_strfreev);
    auth->next_login = 0;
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
    session_clear(&auth->session);
    g_strfreev(auth->headers);
    g_clear_error(&auth->failure);
    g_free(auth);
}
