// Who the credential belongs to.
#pragma once

#include "api/api.h"

// The reply's `userName` is an email address, or a service principal's id. Entitlements are slow to work out.
#define WHO_AM_I "/api/2.0/preview/scim/v2/Me?excludedAttributes=entitlements"

// The reply, which is asked for once and belongs to the Api.
const cJSON *identity_get(Api *api, GError **error);
// Its user name.
char *who_am_i(Api *api, GError **error);
// The folder in a user's home in the workspace where we keep what is ours.
char *our_home_folder(const char *user);
