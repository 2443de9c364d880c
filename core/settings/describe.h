// Every resolved setting and where it came from, for people to read.
#pragma once

#include "settings/settings.h"

// An array of {key, value, origin}; what cannot be resolved has `error` in place of `value`. Secrets are hidden.
// `profile` is the flag, or NULL.
cJSON *settings_describe(const Settings *settings, const char *profile);
