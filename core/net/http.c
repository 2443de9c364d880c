#include "net/http.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "net/reply.h"
#include "net/transfer.h"

#include <string.h>

#define MOST_IN_FLIGHT 24
// A server that says "too many requests" is there, and is worth waiting for.
#define PATIENCE_WHEN_THROTTLED MINUTE

struct Http {
    Loop *loop;
    User *user;
    GQueue calls; // those not done, oldest first
    guint in_flight;
    bool authorizing, answered;
    Millis patience;
    GPtrArray *secrets;
};

struct Call {
    Http *http;
    GList link;
    Request request;
    Transfer *transfer;  // the attempt in flight
    char *authorization; // as last sent
    Reply reply;
    GError *error;
    Millis not_before, failing_since;
    int failures, stalls;
    bool done, renewed, in_doubt, insists, announced;
};

void http_keep_secret(Http *http, const char *secret)
{
    // Hiding anything shorter would mangle ordinary words, and no real secret is that short.
    if (secret && strlen(secret) >= 8)
        g_ptr_array_add(http->secrets, g_strdup(secret));
}

char *http_redact(const Http *http, const char *text)
{
    GString *redacted = g_string_new(text);
    FOR_EACH (const char, secret, http->secrets)
        g_string_replace(redacted, secret, "[redacted]", 0);
    return g_string_free(redacted, false);
}

static void redact_in_place(const Http *http, char **text)
{
    FOR_EACH (const char, secret, http->secrets) {
        if (strstr(*text, secret)) {
            g_autofree char *exposed = *text;
            *text = http_redact(http, exposed);
        }
    }
}

static void redact_json(const Http *http, cJSON *node)
{
    for (; node; node = node->next) {
        if (cJSON_IsString(node))
            redact_in_place(http, &node->valuestring);
        redact_json(http, node->child);
    }
}

// The method and URL. A query outside the API can be a signature, so it is left off.
static char *describe(const Call *call, bool with_query)
{
    const Request *request = &call->request;
    int length = (int)strcspn(request->url, with_query && request->authorizer ? "" : "?");
    g_autofree char *text = g_strdup_printf("%s %.*s", request->method, length, request->url);
    return http_redact(call->http, text);
}

static void end_transfer(Call *call)
{
    call->http->in_flight -= call->transfer != NULL;
    g_clear_pointer(&call->transfer, transfer_free);
}

static void finish(Call *call)
{
    call->done = true;
    g_queue_unlink(&call->http->calls, &call->link);
    loop_wake_at(call->http->loop, 0);
    if ((call->reply.status == 401 || call->reply.status == 403) && call->request.credential_origin)
        error_append(&call->error, "The credential came from %s. It may have expired, or lack a permission.",
                     call->request.credential_origin);
    if (call->error && call->in_doubt && !call->request.resend_safe) {
        call->error->code = ERROR_UNKNOWN;
        error_append(&call->error, "The request may have arrived, so it was not sent again: its outcome is unknown.");
    }
}

static Millis delay_before_retry(const Call *call)
{
    const char *asked = call->reply.headers ? g_hash_table_lookup(call->reply.headers, "retry-after") : NULL;
    Millis wanted = 0, backoff = MIN((call->reply.status == 429 ? 500 : 100) << MIN(call->failures, 8), 8 * SECOND);
    if (asked)
        parse_duration(asked, &wanted);
    return MAX(wanted, backoff + g_random_int_range(0, (gint32)backoff / 4));
}

static Millis patience_of(const Call *call)
{
    if (call->insists && call->in_doubt)
        return PATIENCE_LONG;
    Millis usual = call->request.patience ? call->request.patience : call->http->patience;
    return MAX(usual, call->reply.status == 429 ? PATIENCE_WHEN_THROTTLED : 0);
}

// Slow failures must not use up the patience in a try or two, least of all with a server that is known to be there.
static bool has_tries_left(const Call *call, Millis delay)
{
    bool is_there = call->http->answered && call->reply.status != 429;
    return delay <= MINUTE && call->failures < (is_there ? 7 : 3) && call->stalls < (is_there ? 3 : 2);
}

// Decides what follows a failed attempt: a new token, another try, or the end.
static void recover(Call *call)
{
    Http *http = call->http;
    const Request *request = &call->request;
    long status = call->reply.status;
    bool passing = error_is(call->error, ERROR_UNREACHABLE);
    if (passing) {
        g_autofree char *what = describe(call, false);
        g_prefix_error(&call->error, "%s: ", what);
    }
    bool may_resend = !request->once && (request->resend_safe || !call->in_doubt);
    if (may_resend && (status == 401 || status == 403) && request->authorizer && !call->renewed &&
        request->authorizer->rejected(request->authorizer, call->authorization)) {
        call->renewed = true;
        return;
    }
    Millis now = clock_now();
    call->failing_since = call->failures ? call->failing_since : now;
    call->not_before = now + delay_before_retry(call);
    call->failures++;
    Millis patience = patience_of(call);
    bool worth_it = call->not_before - call->failing_since <= patience || has_tries_left(call, call->not_before - now);
    // A delay that this call won't sit out must not hold up the others either.
    if (status == 429 && request->pace)
        pace_back_off(request->pace, worth_it ? call->not_before : now);
    if (!may_resend || !passing || !worth_it) {
        finish(call);
    } else if (!call->announced && now - call->failing_since > PATIENCE_SHORT) {
        call->announced = true;
        g_autofree char *limit = format_duration(patience);
        user_tell(http->user, TONE_WARNING, "%s; trying again for up to %s", call->error->message, limit);
    }
}

static void conclude_attempt(Call *call)
{
    Http *http = call->http;
    Reply *reply = &call->reply;
    bool ok = transfer_take_reply(call->transfer, reply, &call->error) &&
              reply_judge(reply, call->request.raw || call->request.download, &call->error);
    redact_json(http, reply->json);
    http->answered |= ok;
    if (!ok) {
        redact_in_place(http, &call->error->message);
        g_autofree char *whole = call->error->message;
        call->error->message = text_one_line(whole, 1000);
        bool turned_away = reply->status >= 300 && reply->status < 500;
        call->in_doubt |= call->transfer->sent && !turned_away;
    }
    g_autofree char *what = describe(call, true);
    g_autofree char *outcome = ok ? g_strdup_printf("%ld", reply->status) : g_strdup(call->error->message);
    user_tell(http->user, TONE_TRACE, "%s -> %s (%d ms)", what, outcome, (int)(clock_now() - call->transfer->began));
    end_transfer(call);
    if (ok)
        finish(call);
    else
        recover(call);
}

// Silence is given up on soon where asking again is harmless, and with each such attempt later.
static bool has_stalled(Call *call)
{
    const Request *request = &call->request;
    Millis allowed = request->slow + (request->resend_safe ? (5 * SECOND) << MIN(call->stalls, 3) : MINUTE);
    bool stalled = loop_due(call->http->loop, call->transfer->last_activity + allowed * clock_speed());
    call->stalls += stalled;
    return stalled;
}

static void abandon(Call *call)
{
    end_transfer(call);
    if (!call->error)
        g_set_error_literal(&call->error, ERROR_DOMAIN, ERROR_UNREACHABLE, "no answer in time");
    finish(call);
}

static bool may_begin(const Call *call)
{
    Http *http = call->http;
    const Request *request = &call->request;
    return !call->transfer && http->in_flight < MOST_IN_FLIGHT && !(request->authorizer && http->authorizing) &&
           loop_due(http->loop, MAX(call->not_before, request->pace ? pace_next(request->pace) : 0));
}

static void begin_attempt(Call *call)
{
    Http *http = call->http;
    const Request *request = &call->request;
    reply_clear(&call->reply);
    g_clear_error(&call->error);
    const char *const *headers = NULL;
    if (request->authorizer) {
        // Getting a token turns the loop from within; other calls that need one hold back meanwhile.
        http->authorizing = true;
        headers = request->authorizer->headers(request->authorizer, &call->error);
        http->authorizing = false;
        loop_wake_at(http->loop, 0);
        if (!headers) {
            recover(call);
            return;
        }
        text_assign(&call->authorization, headers[0]);
    }
    if (request->pace)
        pace_count(request->pace);
    call->transfer = transfer_start(http->loop, request, headers);
    http->in_flight++;
}

static void pump(void *self)
{
    Http *http = self;
    transfer_collect(http->loop);
    for (GList *link = http->calls.head, *next; link; link = next) {
        next = link->next;
        Call *call = link->data;
        if (call->transfer && (call->transfer->done || has_stalled(call)))
            conclude_attempt(call);
        else if (call->request.deadline && loop_due(http->loop, call->request.deadline))
            abandon(call);
    }
    // After an interruption nothing leaves until the caller has decided what still should.
    for (GList *link = http->calls.head; link && !loop_interrupted(http->loop, NULL);) {
        Call *call = link->data;
        if (may_begin(call))
            begin_attempt(call);
        link = call->done ? http->calls.head : link->next;
    }
}

Http *http_new(Loop *loop, User *user)
{
    Http *http = g_new(Http, 1);
    *http = (Http){.loop = loop, .user = user, .patience = PATIENCE_SHORT};
    http->secrets = g_ptr_array_new_with_free_func(g_free);
    loop_add_pump(loop, pump, http);
    return http;
}

void http_free(Http *http)
{
    loop_remove_pump(http->loop, http);
    g_ptr_array_unref(http->secrets);
    g_free(http);
}

Loop *http_loop(const Http *http)
{
    return http->loop;
}

void http_set_patience(Http *http, Millis patience)
{
    http->patience = patience;
}

Call *http_start(Http *http, const Request *request)
{
    Call *call = g_new(Call, 1);
    *call = (Call){.http = http, .link.data = call, .request = *request};
    Request *copy = &call->request;
    copy->method = g_strdup(request->method ? request->method : "GET");
    copy->url = g_strdup(request->url);
    copy->resend_safe |= text_in(copy->method, "GET HEAD");
    g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
    if (request->headers)
        g_strv_builder_addv(headers, (const char **)request->headers);
    if (request->json) {
        char *text = json_print(request->json);
        copy->json = NULL;
        copy->body = g_bytes_new_take(text, strlen(text));
        g_strv_builder_add(headers, "Content-Type: application/json");
    } else if (request->body) {
        g_bytes_ref(request->body);
    }
    copy->headers = (const char *const *)g_strv_builder_end(headers);
    g_queue_push_tail_link(&http->calls, &call->link);
    return call;
}

void call_free(Call *call)
{
    if (!call)
        return;
    end_transfer(call);
    if (!call->done)
        g_queue_unlink(&call->http->calls, &call->link);
    g_free((char *)call->request.method);
    g_free((char *)call->request.url);
    g_strfreev((char **)call->request.headers);
    g_bytes_unref(call->request.body);
    g_free(call->authorization);
    reply_clear(&call->reply);
    g_clear_error(&call->error);
    g_free(call);
}

bool call_done(const Call *call)
{
    return call->done;
}

bool call_wait(Call *call, GError **error)
{
    while (!call->done) {
        if (loop_interrupted(call->http->loop, error))
            return false;
        loop_turn(call->http->loop);
    }
    if (call->error)
        g_propagate_error(error, g_error_copy(call->error));
    return !call->error;
}

cJSON *call_json(Call *call, GError **error)
{
    return call_wait(call, error) ? g_steal_pointer(&call->reply.json) : NULL;
}

const Reply *call_reply(const Call *call)
{
    return &call->reply;
}

bool call_in_doubt(const Call *call)
{
    return call->in_doubt;
}

void call_insist(Call *call)
{
    call->insists = true;
}

void call_stop_retrying(Call *call)
{
    call->request.once = true;
    if (call->done || call->transfer)
        return;
    if (!call->error)
        g_set_error_literal(&call->error, ERROR_DOMAIN, ERROR_INTERRUPTED, "stopped before it was sent");
    finish(call);
}
