// What is sent over HTTP.
#pragma once

#include "base/file.h"
#include "base/json.h"
#include "net/pace.h"
#include "net/retry.h"

// Supplies the headers that authenticate a request.
typedef struct Authorizer Authorizer;
struct Authorizer {
    // "Name: value" lines, Authorization first, valid until the next call. It may block on requests of its own to get
    // a token; with ERROR_UNREACHABLE it is asked again later.
    const char *const *(*headers)(Authorizer *authorizer, GError **error);
    // The server refused this Authorization line. True if asking again may give a better one.
    bool (*rejected)(Authorizer *authorizer, const char *authorization);
};

typedef struct {
    const char *method;         // NULL: GET
    const char *url;            // within the API, a path with its query
    const char *const *headers; // "Name: value" lines; may be NULL
    const cJSON *json;          // the body: at most one of these three
    GBytes *body;
    FILE *upload;   // a regular file, streamed from its start
    FILE *download; // a regular file that receives a successful reply, and is emptied before each attempt
    bool raw;       // the reply need not be JSON

    // Receiving it twice does no harm, which is taken as true for GET and HEAD. Any other request is only tried again
    // while it is certain that no attempt has taken effect.
    bool resend_safe;
    Retry retry;
    Millis slow;     // how long the server may rightly take to answer, if that is more than a few seconds
    Millis deadline; // for what the caller can do without: when to give up even on an attempt in flight; or 0

    Authorizer *authorizer;
    const char *credential_origin; // to name when it is refused
    Pace *pace;
} Request;

// Appends "?key=value" or "&key=value", escaped. A NULL value appends nothing.
void url_add(GString *url, const char *key, const char *value);
void url_add_int(GString *url, const char *key, gint64 value);
