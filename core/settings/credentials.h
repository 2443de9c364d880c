// Chooses the workspace and the credential for it, and never pairs a credential with another host.
#pragma once

#include "settings/settings.h"

typedef struct {
    char *host;         // scheme, host and port
    char *workspace_id; // for a host that serves many workspaces; usually NULL
    char *origin;       // where the credential came from, for messages
    char *token;
    char *client_id, *client_secret;
} Credentials;

// `profile` is the flag, or NULL.
Credentials *credentials_find(const Settings *settings, const char *profile, GError **error);
void credentials_free(Credentials *credentials);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Credentials, credentials_free)

// This process's environment without the variables that hold credentials, for child processes.
GStrv credentials_child_environment(const Settings *settings);
