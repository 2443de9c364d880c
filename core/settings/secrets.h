// Keeps secrets out of what is shown or recorded.
#pragma once

#include "settings/settings.h"

// What stands in place of a secret.
#define SECRET_HIDDEN "[redacted]"

// Whether a setting or parameter of this name, such as "db_password", is taken to hold a secret.
bool secret_is_named(const char *key);
// The secrets (char *, owned) of the credential that would be used, if there is one, and the values of the environment
// variables that are kept from child processes. `profile` is the flag, or NULL. It needs no workspace, and never fails.
GPtrArray *secrets_known(const Settings *settings, const char *profile);
// A copy of the text with SECRET_HIDDEN for each of the secrets; NULL for NULL.
char *secrets_hide(const GPtrArray *secrets, const char *text);
