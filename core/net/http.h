// HTTP calls that are paced, authenticated and retried where that is safe, and whose secrets stay hidden.
// Start as many as should overlap; then wait for each, or ask call_done() between turns of the loop.
#pragma once

#include "base/user.h"
#include "net/loop.h"
#include "net/reply.h"
#include "net/request.h"

typedef struct Http Http;
typedef struct Call Call;

Http *http_new(Loop *loop, User *user);
void http_free(Http *http);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Http, http_free)
Loop *http_loop(const Http *http);
// The server's present time since the epoch, worked out from the Date header of the API's latest reply; 0 before the
// first. That header counts whole seconds, so the result can be a second behind.
Millis http_server_time(const Http *http);
// From now on the secret is hidden in replies, errors and traces.
void http_keep_secret(Http *http, const char *secret);
// The same for a secret in the deployed code. It may be an ordinary word, so the names and paths in a reply keep it.
void http_keep_secret_of_code(Http *http, const char *secret);
const GPtrArray *http_secrets(const Http *http); // char *
char *http_redact(const Http *http, const char *text);

// Copies the request, but only borrows its files, its authorizer, its credential's origin and its pace.
Call *http_start(Http *http, const Request *request);
// Abandons the call if it is still going.
void call_free(Call *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Call, call_free)

bool call_done(const Call *call);
// Turns the loop until the call is done, and says whether it succeeded. A request that may have arrived and is not
// safe to resend fails with ERROR_UNKNOWN.
bool call_wait(Call *call, GError **error);
// Turns the loop until all the calls are done, for `limit` of wall time at most or until an interruption. Says whether
// they are done, not whether they succeeded.
bool calls_wait_at_most(Call *const *calls, guint count, Millis limit);
// call_wait(), and then the reply's JSON, which the caller now owns.
cJSON *call_json(Call *call, GError **error);
// The latest reply, also after a failure.
const Reply *call_reply(const Call *call);
// Whether an attempt that failed may nevertheless have taken effect.
bool call_in_doubt(const Call *call);
// Lets an attempt in flight finish, but makes no other.
void call_stop_retrying(Call *call);
