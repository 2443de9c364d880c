// Chooses the workspace and the credential for it, and never pairs a credential with another host.
#pragma once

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

// `profile` is the flag, or NULL.
Credentials *credentials_find(const Settings *settings, const char *profile, GError **error);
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
