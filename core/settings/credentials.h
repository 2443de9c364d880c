// Chooses the workspace and the credential for it, and never pairs a credential with another host.
#pragma once

#include "settings/logins.h"

// `profile` is the flag, or NULL.
Credentials *credentials_find(const Settings *settings, const char *profile, GError **error);
