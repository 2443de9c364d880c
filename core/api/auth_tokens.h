// Gets an access token, in each of the ways to log in.
#pragma once

#include "net/http.h"
#include "settings/credentials.h"

typedef struct {
    Http *http;
    const Credentials *credentials;
    char *token_endpoint;   // once it has been discovered
    char *token;            // the latest
    char *management_token; // Azure's, which lets a service principal into a workspace that it is new to
    char *github_jwt;       // the latest that was exchanged
    Millis lifetime;        // of the token, from when it was asked for
} Session;

// Blocks, and tries once: after ERROR_UNREACHABLE it is worth calling again.
bool session_renew(Session *session, GError **error);
