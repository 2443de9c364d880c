// Gathers the secrets that the settings and the environment hold.
#pragma once

#include "settings/project.h"
#include "settings/secrets.h"

// The secrets (char *, owned) that the transforms put into the sources.
GPtrArray *secrets_of_transforms(const Settings *settings);
// The secrets (char *, owned) of the credential that would be used, if there is one, those of the transforms, and the
// values of the environment variables that are kept from child processes. `profile` is the flag, or NULL. It needs no
// workspace, and never fails.
GPtrArray *secrets_known(const Settings *settings, const char *profile);
