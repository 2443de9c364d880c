// Who the credential belongs to.
#pragma once

#include "api/api.h"
#include "settings/settings.h"

// The reply's `userName` is an email address, or a service principal's id. Entitlements are slow to work out.
#define WHO_AM_I "/api/2.0/preview/scim/v2/Me?excludedAttributes=entitlements"

// The reply, which is asked for once and belongs to the Api.
const cJSON *identity_get(Api *api, GError **error);
// Its user name.
char *who_am_i(Api *api, GError **error);
// The settings' workspace_path. Only if that starts with `~` is the workspace asked who is logged in.
char *find_workspace_path(Api *api, const Settings *settings, GError **error);
// The folder in a user's home in the workspace where we keep what is ours.
char *our_home_folder(const char *user);
