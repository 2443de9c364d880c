// Gets an access token, in each of the ways to log in. Nothing here blocks.
#pragma once

#include "api/auth_tool.h"
#include "settings/credentials.h"

typedef struct LoginStep LoginStep;

// The first two fields are the caller's to set.
typedef struct {
    Http *http;
    const Credentials *credentials;
    cJSON *host_metadata;   // what the host says of itself, once it has been asked
    char *token_endpoint;   // once it has been discovered
    char *token;            // the latest
    char *management_token; // Azure's, which lets a service principal into a workspace that it is new to
    char *github_jwt;       // the latest that was exchanged
    Millis asked_at;        // when the latest login began
    Millis lifetime;        // of the token, counted from then

    const LoginStep *const *step; // of the login that is under way, or NULL
    Call *call;                   // the step is waiting for this,
    LoginTool *tool;              // or for this
} Session;

// Abandons a login that is under way.
void session_clear(Session *session);
// Begins a login, or takes the one that is under way as far as it can go, and says how it stands. While it is pending,
// call again after each turn of the loop. A login tries once: after ERROR_UNREACHABLE another is worth making.
TokenState session_log_in(Session *session, GError **error);
