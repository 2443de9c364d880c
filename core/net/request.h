// What is sent over HTTP, and what comes back.
#pragma once

#include "base/file.h"
#include "base/json.h"
#include "net/pace.h"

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
    FILE *upload;     // a regular file, streamed from its start
    FILE *download;   // a regular file that receives a successful reply, and is emptied before each attempt
    bool raw;         // the reply need not be JSON
    bool resend_safe; // receiving it twice does no harm; taken as true for GET and HEAD
    bool once;        // never sent again, whatever happens
    Millis slow;      // how long the server may rightly take to answer, if that is more than a few seconds
    Millis patience;  // how long to keep trying, if not as long as other calls
    Millis deadline;  // for what the caller can do without: when to give up, whatever the server says; or 0
    Authorizer *authorizer;
    const char *credential_origin; // to name when it is refused
    Pace *pace;
} Request;

typedef struct {
    long status;         // 0 if there was no answer
    GHashTable *headers; // by lower-case name
    GBytes *body;
    cJSON *json; // the body, with secrets hidden; an empty success is {}; NULL for a raw success
} Reply;

// Appends "?key=value" or "&key=value", escaped. A NULL value appends nothing.
void url_add(GString *url, const char *key, const char *value);
void url_add_int(GString *url, const char *key, gint64 value);
