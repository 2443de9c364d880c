// What is sent over HTTP.
#pragma once

#include "base/file.h"
#include "base/json.h"
#include "net/pace.h"
#include "net/retry.h"

typedef enum { TOKEN_READY, TOKEN_PENDING, TOKEN_FAILED } TokenState;

// Supplies the headers that authenticate a request. It is called from within the loop, so it never waits.
typedef struct Authorizer Authorizer;
struct Authorizer {
    // Sets *headers to "Name: value" lines, Authorization first, which are valid until the next call. While a token is
    // pending it is asked again in each turn of the loop, and after ERROR_UNREACHABLE when the request is tried again.
    // It may start calls of its own, and free those that are done.
    TokenState (*headers)(Authorizer *authorizer, const char *const **headers, GError **error);
    // The server refused this Authorization line. True if asking again may give a better one.
    bool (*rejected)(Authorizer *authorizer, const char *authorization);
};

// Holds a request back, also between its attempts. It is called from within the loop, so it never waits.
typedef struct Gate Gate;
struct Gate {
    // While it is shut it is asked again in each turn of the loop, unless it sets the error: that counts as an attempt.
    bool (*is_open)(Gate *gate, GError **error);
};

typedef struct {
    const char *method;         // NULL: GET
    const char *url;            // within the API, a path with its query
    const char *const *headers; // "Name: value" lines; may be NULL
    const cJSON *json;          // the body: at most one of these three
    GBytes *body;
    FILE *upload;   // a regular file, streamed from its start
    FILE *download; // a regular file that receives a successful reply, and is emptied before each attempt
    // May be NULL. Otherwise the body is a multipart form: these names and values in turn, ending with NULL, and then
    // `upload` as a file under the name "content".
    const char *const *form;
    bool raw;          // the reply need not be JSON
    gsize most_values; // that its JSON may hold, if that is more than MOST_REPLY_VALUES

    // Receiving it twice does no harm, which is taken as true for GET and HEAD. Any other request is only tried again
    // while it is certain that no attempt has taken effect.
    bool resend_safe;
    Retry retry;
    Millis slow;     // how long the server may rightly take to answer, if that is more than a few seconds
    Millis deadline; // for what the caller can do without: when to give up even on an attempt in flight; or 0

    Authorizer *authorizer;
    const char *credential_origin; // to name when it is refused
    Pace *pace;
    Gate *gate; // may be NULL
} Request;

// Appends "?key=value" or "&key=value", escaped. A NULL value appends nothing.
void url_add(GString *url, const char *key, const char *value);
void url_add_int(GString *url, const char *key, gint64 value);
