// What comes back over HTTP: telling a good reply from a bad one, and reading the many shapes that an error comes in.
#pragma once

#include "base/clock.h"
#include "base/json.h"

// The statuses that are told apart.
enum {
    HTTP_OK = 200,
    HTTP_FIRST_REDIRECT = 300,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_REQUEST_TIMEOUT = 408,
    HTTP_CONFLICT = 409,
    HTTP_CONTENT_TOO_LARGE = 413,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_FIRST_SERVER_ERROR = 500,
    HTTP_NOT_IMPLEMENTED = 501,
    HTTP_UNAVAILABLE = 503,
};

// A parsed value takes about 100 bytes, however short its text is.
#define MOST_REPLY_VALUES ((gsize)1000 * 1000)

typedef struct {
    long status;         // 0 if there was no answer
    GHashTable *headers; // by lower-case name
    GBytes *body;
    cJSON *json;     // the body, with secrets hidden; an empty success is {}; NULL for a raw success
    bool is_blocked; // it was turned away because of the network that it came from
} Reply;

bool http_is_success(long status);

// Fills in reply->json. It fails with ERROR_UNREACHABLE where another attempt may do better. `most_values` is as in
// a Request.
bool reply_judge(Reply *reply, bool raw, gsize most_values, GError **error);
void reply_clear(Reply *reply);

// `name` is in lower case. NULL if the reply has no such header, or if there was no answer.
const char *reply_header(const Reply *reply, const char *name);
// The Date header as a time since the epoch, or 0.
Millis reply_date(const Reply *reply);
// Whether the server turned the request away, which means that it had no effect.
bool reply_is_refusal(const Reply *reply);
// Whether it did so because of the credential.
bool reply_is_denial(const Reply *reply);
// Whether an error's text says that an IP access list, or a private link, keeps this network out.
bool reason_is_network_block(const char *reason);
// Whether a download of `path` says that it is HTML although its name doesn't, as a login or proxy page would.
bool reply_is_unexpected_html(const Reply *reply, const char *path);
