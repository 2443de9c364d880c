// Reads what one source offers as a credential. Its host is NULL if it names none; its login may be LOGIN_NONE.
#pragma once

#include "settings/credentials.h"
#include "settings/profiles.h"

Credentials *login_from_profile(const char *file, const Profile *profile, GError **error);
// `host` is the one that a credential is wanted for, or NULL if that is still open.
Credentials *login_from_project(const Settings *settings, const char *host, GError **error);
Credentials *login_from_environment(GError **error);

// Works out the login from the members, and fails if they are incomplete, malformed or ambiguous.
bool login_decide(Credentials *offer, GError **error);
// Whether there is anything for login_decide() to go by, for that host, which may be NULL.
bool login_is_offered(const Credentials *offer, const char *host);
