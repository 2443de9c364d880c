// Reads what one source offers as a credential. Its host is NULL if it names none; its login may be LOGIN_NONE.
#pragma once

#include "settings/profiles.h"
#include "settings/settings.h"

#define CREDENTIALS_FILE "config/credentials.yaml"

typedef enum {
    LOGIN_NONE,
    LOGIN_TOKEN,
    LOGIN_OAUTH,
    LOGIN_AZURE_SECRET,
    LOGIN_ENV_OIDC,
    LOGIN_FILE_OIDC,
    LOGIN_GITHUB_OIDC,
    LOGIN_DATABRICKS_CLI,
    LOGIN_AZURE_CLI,
} Login;

// Members that were not given are NULL.
typedef struct {
    char *host;         // scheme, host and port
    char *workspace_id; // for a host that serves many workspaces; usually NULL
    char *account_id;   // likewise
    char *origin;       // where the credential came from, for messages
    char *host_origin;
    char *warning; // that a profile which was asked for by name was passed over
    Login login;
    char *profile, *auth_type;
    char *token;
    char *client_id, *client_secret;
    char *scopes;        // to ask an OAuth token for, as typed
    char *group_id;      // whose role an OAuth token is to have
    char *discovery_url; // where the token endpoint is named
    char *azure_client_id, *azure_client_secret, *azure_tenant_id, *azure_workspace_resource_id;
    char *oidc_token, *oidc_token_filepath, *audience;
    char *github_url, *github_token; // where GitHub Actions hands out OIDC tokens
    GStrv tool_environment;          // for the program that gives the token, if one does
} Credentials;

void credentials_free(Credentials *credentials);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Credentials, credentials_free)

// Its name as an `auth_type`, such as "oauth-m2m".
const char *login_name(Login login);
// The secrets among the members (char *), borrowed.
GPtrArray *credentials_secrets(const Credentials *credentials);
// Whether it can stand in a header: printable ASCII without spaces.
bool token_is_well_formed(const char *token);

// This process's environment without the variables that hold credentials, for child processes.
GStrv credentials_child_environment(const Settings *settings);

Credentials *login_from_profile(const char *file, const Profile *profile, GError **error);
// `host` is the one that a credential is wanted for, or NULL if that is still open.
Credentials *login_from_project(const Settings *settings, const char *host, GError **error);
Credentials *login_from_environment(GError **error);

// Works out the login from the members, and fails if they are incomplete, malformed or ambiguous.
bool login_decide(Credentials *offer, GError **error);
// Whether there is anything for login_decide() to go by, for that host, which may be NULL.
bool login_is_offered(const Credentials *offer, const char *host);
