#include "net/http.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "net/transfer.h"
#include "settings/secrets.h"

#include <string.h>

#define MOST_IN_FLIGHT 24
#define LONGEST_MESSAGE 1000
// The members of a reply that can quote a notebook's code, or what it printed.
#define OUTPUT_MEMBERS "error error_trace logs result message state_message"

struct Http {
    Loop *loop;
    User *user;
    GQueue calls; // those not done, oldest first
    guint in_flight;
    bool answered;         // some call has succeeded
    Millis slowest_answer; // among those, apart from the ones that were expected to be slow
    Millis server_date;    // from the API's latest reply, or 0
    Millis server_date_at; // when that reply came, on the monotonic clock
    GPtrArray *secrets;
    GPtrArray *login_secrets; // those of them that are hidden in every part of a reply
};

struct Call {
    Http *http;
    GList link;
    Request request;
    Transfer *transfer;  // the attempt in flight
    char *authorization; // as last sent
    Reply reply;
    GError *error;
    Failures failures;
    Millis not_before; // of the next attempt
    Millis give_up_at; // as the user has been told; 0 until then
    bool done;
    bool in_doubt;      // an attempt that failed may have taken effect
    bool token_renewed; // it was refused once, and has been given a new token
};

void http_keep_secret(Http *http, const char *secret)
{
    secrets_add(http->secrets, secret);
    secrets_add(http->login_secrets, secret);
}

void http_keep_secret_of_code(Http *http, const char *secret)
{
    secrets_add(http->secrets, secret);
}

const GPtrArray *http_secrets(const Http *http)
{
    return http->secrets;
}

static char *redact(const GPtrArray *secrets, const char *text)
{
    GString *redacted = g_string_new(text);
    FOR_EACH (const char, secret, secrets)
        g_string_replace(redacted, secret, "[redacted]", 0);
    return g_string_free(redacted, false);
}

char *http_redact(const Http *http, const char *text)
{
    return redact(http->secrets, text);
}

static void redact_in_place(const GPtrArray *secrets, char **text)
{
    FOR_EACH (const char, secret, secrets) {
        if (strstr(*text, secret)) {
            g_autofree char *exposed = *text;
            *text = redact(secrets, exposed);
        }
    }
}

static void redact_json(const Http *http, cJSON *node)
{
    for (; node; node = node->next) {
        if (cJSON_IsString(node)) {
            bool is_output = node->string && text_in(node->string, OUTPUT_MEMBERS);
            redact_in_place(is_output ? http->secrets : http->login_secrets, &node->valuestring);
        }
        redact_json(http, node->child);
    }
}

// The method and URL. A query outside the API can be a signature, so it is left off.
static char *describe(const Call *call, bool with_query)
{
    const Request *request = &call->request;
    bool shows_query = with_query && request->authorizer;
    int length = (int)(shows_query ? strlen(request->url) : strcspn(request->url, "?"));
    g_autofree char *text = g_strdup_printf("%s %.*s", request->method, length, request->url);
    return http_redact(call->http, text);
}

static void end_transfer(Call *call)
{
    if (!call->transfer)
        return;
    call->http->in_flight--;
    g_clear_pointer(&call->transfer, transfer_free);
}

static void advise_on_refusal(Call *call)
{
    const char *origin = call->request.credential_origin;
    if (call->reply.is_blocked)
        error_append(&call->error, "The workspace does not admit this network, whatever the credential. Use your VPN "
                                   "or proxy, or ask an admin to allow this address.");
    else if (reply_is_denial(&call->reply) && origin && strstr(call->error->message, "required scope"))
        error_append(&call->error,
                     "The credential came from %s. Use one that has the scope; for OAuth, also add it to `scopes`.",
                     origin);
    else if (reply_is_denial(&call->reply) && origin)
        error_append(&call->error, "The credential came from %s. It may have expired, or lack a permission.", origin);
}

static void finish(Call *call)
{
    call->done = true;
    g_queue_unlink(&call->http->calls, &call->link);
    loop_wake_at(call->http->loop, 0);
    advise_on_refusal(call);
    if (call->error && call->in_doubt && !call->request.resend_safe) {
        call->error->code = ERROR_UNKNOWN;
        error_append(&call->error, "The request may have arrived, so it was not sent again: its outcome is unknown.");
    }
}

static bool may_resend(const Call *call)
{
    if (call->request.retry == RETRY_NEVER)
        return false;
    return call->request.resend_safe || !call->in_doubt;
}

// A call that is denied gets one more attempt, if there is a newer token to be had.
static bool renew_token(Call *call)
{
    Authorizer *authorizer = call->request.authorizer;
    if (!authorizer || call->token_renewed || !reply_is_denial(&call->reply))
        return false;
    call->token_renewed = authorizer->rejected(authorizer, call->authorization);
    return call->token_renewed;
}

static void count_failure(Call *call)
{
    Failures *failures = &call->failures;
    if (failures->count == 0)
        failures->first_at = clock_now();
    failures->count++;
    failures->throttled = call->reply.status == HTTP_TOO_MANY_REQUESTS;
    if (failures->throttled || call->in_doubt)
        failures->reached = true;
}

static void warn_of_long_wait(Call *call)
{
    Millis limit = MAX(retry_limit(call->request.retry, &call->failures), SLOWEST_ANSWER + call->request.slow);
    bool limit_has_grown = call->give_up_at < call->failures.first_at + limit;
    if (clock_now() - call->failures.first_at <= RETRY_BRIEF_LIMIT || !limit_has_grown)
        return;
    call->give_up_at = clock_now() + MAX(limit, clock_from_wall(SLOWEST_ANSWER));
    g_autofree char *text = format_duration(limit);
    user_tell(call->http->user, TONE_WARNING, "%s; trying again for up to %s", call->error->message, text);
}

// Decides what follows a failed attempt: a new token, another attempt, or the end.
static void recover(Call *call)
{
    const Request *request = &call->request;
    bool may_pass = error_is(call->error, ERROR_UNREACHABLE);
    if (may_pass) {
        g_autofree char *what = describe(call, false);
        g_prefix_error(&call->error, "%s: ", what);
    }
    if (may_resend(call) && renew_token(call))
        return;

    count_failure(call);
    Millis delay = retry_delay(&call->failures, reply_header(&call->reply, "retry-after"));
    bool worthwhile = retry_is_worthwhile(request->retry, &call->failures, delay, call->http->answered);
    call->not_before = clock_now() + delay;
    // A delay that this call won't sit out must not hold up the others either.
    if (call->failures.throttled && request->pace)
        pace_back_off(request->pace, worthwhile ? call->not_before : clock_now());
    bool tries_again = may_pass && worthwhile && may_resend(call);
    if (tries_again)
        warn_of_long_wait(call);
    if (!tries_again || (call->give_up_at && call->not_before >= call->give_up_at))
        finish(call);
}

static bool moves_a_file(const Call *call)
{
    return call->request.upload || call->request.download;
}

static void note_success(Call *call)
{
    Http *http = call->http;
    http->answered = true;
    if (!call->request.slow && !moves_a_file(call))
        http->slowest_answer = MAX(http->slowest_answer, clock_now() - call->transfer->began);
    // Other servers, such as those that issue tokens, have clocks of their own.
    Millis date = call->request.authorizer ? reply_date(&call->reply) : 0;
    if (date) {
        http->server_date = date;
        http->server_date_at = clock_now();
    }
}

static void note_failure(Call *call)
{
    redact_in_place(call->http->secrets, &call->error->message);
    g_autofree char *whole = call->error->message;
    call->error->message = text_one_line(whole, LONGEST_MESSAGE);
    if (call->transfer->sent && !reply_is_refusal(&call->reply))
        call->in_doubt = true;
}

static void trace_attempt(const Call *call)
{
    g_autofree char *what = describe(call, true);
    g_autofree char *status = g_strdup_printf("%ld", call->reply.status);
    int took = (int)(clock_now() - call->transfer->began);
    user_tell(call->http->user, TONE_TRACE, "%s -> %s (%d ms)", what, call->error ? call->error->message : status,
              took);
}

static void conclude_attempt(Call *call)
{
    bool raw = call->request.raw || call->request.download;
    if (transfer_take_reply(call->transfer, &call->reply, &call->error))
        reply_judge(&call->reply, raw, call->request.most_values, &call->error);
    if (strstr(call->request.url, "/jobs/runs/get")) // its errors and its output may quote its parameters
        secrets_add_of_run(call->http->secrets, call->reply.json);
    redact_json(call->http, call->reply.json);
    if (call->error)
        note_failure(call);
    else
        note_success(call);
    trace_attempt(call);
    end_transfer(call);
    if (call->error)
        recover(call);
    else
        finish(call);
}

static bool is_too_slow(const Call *call)
{
    const Transfer *transfer = call->transfer;
    bool resend_safe = call->request.resend_safe;
    Millis extra = clock_from_wall(call->request.slow);
    Millis silence = retry_silence_limit(&call->failures, resend_safe, call->http->slowest_answer);
    Millis end = transfer->last_activity + extra + silence;
    // A file may be of any size, so it gets its time for as long as it keeps moving.
    if (!moves_a_file(call)) {
        end = MIN(end, transfer->began + extra + retry_attempt_limit(resend_safe, transfer->moved));
        end = MIN(end, call->give_up_at ? call->give_up_at : NEVER);
    }
    return loop_due(call->http->loop, end);
}

static void abandon(Call *call)
{
    end_transfer(call);
    if (!call->error)
        g_set_error_literal(&call->error, ERROR_DOMAIN, ERROR_UNREACHABLE, "no answer in time");
    finish(call);
}

// Ends the attempt in flight if it is over, and the whole call if its deadline has passed.
static void check_progress(Call *call)
{
    if (call->transfer && call->transfer->done) {
        conclude_attempt(call);
    } else if (call->transfer && is_too_slow(call)) {
        call->failures.silences++;
        conclude_attempt(call);
    } else if (call->request.deadline && loop_due(call->http->loop, call->request.deadline)) {
        abandon(call);
    }
}

static bool may_begin(const Call *call)
{
    Http *http = call->http;
    if (call->transfer || http->in_flight >= MOST_IN_FLIGHT)
        return false;
    Millis paced = call->request.pace ? pace_next(call->request.pace) : 0;
    return loop_due(http->loop, MAX(call->not_before, paced));
}

// While its gate is shut or its token is pending, the call stays as it is, and this is tried again in the next turn.
static void begin_attempt(Call *call)
{
    const Request *request = &call->request;
    const char *const *headers = NULL;
    GError *failure = NULL;
    if (request->gate && !request->gate->is_open(request->gate, &failure) && !failure)
        return;
    Authorizer *authorizer = failure ? NULL : request->authorizer;
    if (authorizer && authorizer->headers(authorizer, &headers, &failure) == TOKEN_PENDING)
        return;
    reply_clear(&call->reply);
    g_clear_error(&call->error);
    if (failure) {
        call->error = failure;
        recover(call);
        loop_wake_at(call->http->loop, call->not_before);
        return;
    }
    if (headers)
        text_assign(&call->authorization, headers[0]);
    if (request->pace)
        pace_count(request->pace);
    call->transfer = transfer_start(call->http->loop, request, headers);
    call->http->in_flight++;
}

// A call that ends leaves the queue, and a login adds calls to its end.
static void pump(void *self)
{
    Http *http = self;
    transfer_collect(http->loop);
    for (GList *link = http->calls.head, *next; link; link = next) {
        next = link->next;
        check_progress(link->data);
    }
    // After an interruption nothing leaves until the caller has decided what still should.
    for (GList *link = http->calls.head, *next; link && !loop_interrupted(http->loop, NULL); link = next) {
        Call *call = link->data;
        next = link->next;
        if (may_begin(call))
            begin_attempt(call);
        if (!call->done)
            next = link->next;
    }
}

Http *http_new(Loop *loop, User *user)
{
    Http *http = g_new(Http, 1);
    *http = (Http){.loop = loop, .user = user};
    http->secrets = g_ptr_array_new_with_free_func(g_free);
    http->login_secrets = g_ptr_array_new_with_free_func(g_free);
    loop_add_pump(loop, pump, http);
    return http;
}

void http_free(Http *http)
{
    loop_remove_pump(http->loop, http);
    g_ptr_array_unref(http->secrets);
    g_ptr_array_unref(http->login_secrets);
    g_free(http);
}

Loop *http_loop(const Http *http)
{
    return http->loop;
}

Millis http_server_time(const Http *http)
{
    if (!http->server_date)
        return 0;
    return http->server_date + clock_to_wall(clock_now() - http->server_date_at);
}

Call *http_start(Http *http, const Request *request)
{
    Call *call = g_new(Call, 1);
    *call = (Call){.http = http, .link.data = call, .request = *request};
    Request *copy = &call->request;
    copy->method = g_strdup(request->method ? request->method : "GET");
    copy->url = g_strdup(request->url);
    if (text_in(copy->method, "GET HEAD"))
        copy->resend_safe = true;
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
    copy->form = (const char *const *)g_strdupv((char **)request->form);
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
    g_strfreev((char **)call->request.form);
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
    if (!call->error)
        return true;
    g_propagate_error(error, g_error_copy(call->error));
    return false;
}

bool calls_wait_at_most(Call *const *calls, guint count, Millis limit)
{
    Millis deadline = clock_now() + clock_from_wall(limit);
    for (guint i = 0; i < count; i++) {
        Loop *loop = calls[i]->http->loop;
        while (!calls[i]->done) {
            if (loop_interrupted(loop, NULL) || loop_due(loop, deadline))
                return false;
            loop_turn(loop);
        }
    }
    return true;
}

cJSON *call_json(Call *call, GError **error)
{
    if (!call_wait(call, error))
        return NULL;
    return g_steal_pointer(&call->reply.json);
}

const Reply *call_reply(const Call *call)
{
    return &call->reply;
}

bool call_in_doubt(const Call *call)
{
    return call->in_doubt;
}

void call_stop_retrying(Call *call)
{
    call->request.retry = RETRY_NEVER;
    if (call->done || call->transfer)
        return;
    if (!call->error)
        g_set_error_literal(&call->error, ERROR_DOMAIN, ERROR_INTERRUPTED, "stopped before it was sent");
    finish(call);
}
