#include "api/follow.h"

#include "api/pages.h"
#include "base/error.h"

// The budget is a poll every half second, and every second once the work is this old.
#define YOUTH (2 * MINUTE)
// Polls in a row that may be refused before contact counts as lost. A VPN that reconnects causes a few.
#define MOST_REFUSALS 10

struct Follower {
    Api *api;
    char *status_path, *cancel_path;
    cJSON *cancel_body;
    bool (*ended)(const cJSON *status);
    Millis born, expected_duration;
    bool brief;

    Call *poll, *cancel;
    cJSON *status, *gathering; // the latest whole status, and the pages of the next
    Millis polled_at, next_poll, canceled_at;
    double spent; // polls so far
    int refusals;
    bool cancel_answered;
};

// How many polls the budget allows up to an age.
static double allowance(Millis age)
{
    return (double)(age + MIN(age, YOUTH)) / SECOND;
}

// Work that has a history is polled sparingly until 80% of its usual time, and what that saves is spent up to 120%.
static Millis interval(const Follower *follower, Millis age)
{
    Millis steady = age < YOUTH ? SECOND / 2 : SECOND;
    Millis opens = follower->expected_duration * 8 / 10, closes = follower->expected_duration * 12 / 10;
    if (follower->canceled_at)
        return CLAMP((follower->polled_at - follower->canceled_at) / 2, SECOND / 5, SECOND);
    if (follower->brief && age < 2 * SECOND)
        return MAX(age / 2, 50);
    // The first poll, which fetches the URL, is paid for by a longer first pause.
    Millis earned = (Millis)((follower->spent + 1.5 - allowance(age)) * (double)steady);
    if (age < opens)
        return MAX(earned, MIN(4 * steady, opens - age));
    double spare = allowance(closes) - follower->spent - 1.5;
    if (age < closes && spare > 1)
        return MAX(earned, CLAMP((Millis)((double)(closes - age) / spare), SECOND / 8, steady));
    return MAX(earned, steady);
}

Follower *follower_new(Api *api, const Work *work)
{
    Follower *follower = g_new(Follower, 1);
    *follower = (Follower){
        .api = api,
        .status_path = g_strdup(work->status_path),
        .cancel_path = g_strdup(work->cancel_path),
        .cancel_body = work->cancel_body ? cJSON_Duplicate(work->cancel_body, true) : cJSON_CreateObject(),
        .ended = work->ended,
        .born = clock_now() - work->age,
        .expected_duration = work->expected_duration,
        .brief = work->brief,
        .spent = MAX(allowance(work->age) - 2, 0),
    };
    return follower;
}

void follower_free(Follower *follower)
{
    if (!follower)
        return;
    call_free(follower->poll);
    call_free(follower->cancel);
    cJSON_Delete(follower->status);
    cJSON_Delete(follower->gathering);
    cJSON_Delete(follower->cancel_body);
    g_free(follower->status_path);
    g_free(follower->cancel_path);
    g_free(follower);
}

static void request_page(Follower *follower, const char *token)
{
    g_autoptr(GString) url = g_string_new(follower->status_path);
    url_add(url, "page_token", token);
    Request request = {.url = url->str, .retry = RETRY_LONG, .pace = api_status_pace(follower->api)};
    follower->poll = api_start(follower->api, &request);
    follower->spent++;
}

static void schedule_poll(Follower *follower)
{
    Millis pause = interval(follower, follower->polled_at - follower->born);
    follower->next_poll = follower->polled_at + pause * (pace_is_slowed(api_status_pace(follower->api)) ? 2 : 1);
}

// Takes a page, and says whether it was the last.
static bool gather(Follower *follower, cJSON *page)
{
    g_autofree char *token = pages_join(&follower->gathering, page);
    if (token)
        request_page(follower, token);
    return !token;
}

bool follower_advance(Follower *follower, const cJSON **status, GError **error)
{
    *status = NULL;
    if (follower->cancel && call_done(follower->cancel)) {
        g_autoptr(GError) cause = NULL;
        if (!call_wait(follower->cancel, &cause))
            user_tell(follower->api->user, TONE_WARNING, "cannot cancel: %s", cause->message);
        follower->cancel_answered = !error_is(cause, ERROR_UNREACHABLE);
        g_clear_pointer(&follower->cancel, call_free);
        follower_hurry(follower);
    }
    if (follower->poll && call_done(follower->poll)) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(Call) poll = g_steal_pointer(&follower->poll);
        cJSON *page = call_json(poll, &cause);
        if (!page) {
            g_clear_pointer(&follower->gathering, cJSON_Delete);
            if (error_is(cause, ERROR_UNREACHABLE) || ++follower->refusals == MOST_REFUSALS)
                return fail(error, ERROR_UNKNOWN, "lost contact: %s", cause->message);
        } else if (gather(follower, page)) {
            cJSON_Delete(follower->status);
            *status = follower->status = g_steal_pointer(&follower->gathering);
            follower->refusals = 0;
        }
        schedule_poll(follower);
    }
    bool over = follower->status && follower->ended(follower->status);
    if (!over && !follower->poll && loop_due(follower->api->loop, follower->next_poll)) {
        follower->polled_at = clock_now();
        request_page(follower, NULL);
    }
    return true;
}

void follower_hurry(Follower *follower)
{
    g_clear_pointer(&follower->poll, call_free); // it may be stalled, or backing off
    g_clear_pointer(&follower->gathering, cJSON_Delete);
    follower->next_poll = 0;
    loop_wake_at(follower->api->loop, 0);
}

void follower_cancel(Follower *follower)
{
    if (follower->canceled_at)
        return;
    follower->canceled_at = clock_now();
    Request request = {"POST", follower->cancel_path, .json = follower->cancel_body, .resend_safe = true,
                       .retry = RETRY_LONG};
    follower->cancel = api_start(follower->api, &request);
}

bool follower_cancel_answered(const Follower *follower)
{
    return follower->cancel_answered;
}

// Turns the loop until the work has ended or the deadline has passed; *ended says which.
static bool wait_until(Follower *follower, Millis deadline, void (*changed)(const cJSON *, void *), void *data,
                       bool *ended, GError **error)
{
    for (const cJSON *status; follower_advance(follower, &status, error); loop_turn(follower->api->loop)) {
        if (status && changed)
            changed(status, data);
        *ended = status && follower->ended(status);
        if (*ended || loop_due(follower->api->loop, deadline))
            return true;
        if (loop_interrupted(follower->api->loop, error))
            break;
    }
    return false;
}

cJSON *follow(Api *api, const Work *work, const char *what, Millis timeout, void (*changed)(const cJSON *, void *),
              void *data, GError **error)
{
    g_autoptr(Follower) follower = follower_new(api, work);
    g_autoptr(GError) cause = NULL;
    bool ended = false;
    if (wait_until(follower, timeout ? clock_now() + timeout : NEVER, changed, data, &ended, &cause) && ended)
        return g_steal_pointer(&follower->status);
    if (work->cancel_path && !error_is(cause, ERROR_UNKNOWN)) {
        if (cause)
            loop_acknowledge(api->loop);
        user_tell(api->user, TONE_NOTE, "Cancelling %s", what);
        follower_cancel(follower);
        wait_until(follower, clock_now() + CANCEL_GRACE, changed, data, &ended, NULL);
    }
    ErrorCode code = cause ? (ErrorCode)cause->code : ended ? ERROR_FAILED : ERROR_UNKNOWN;
    return fail_null(error, code, "%s; %s %s", cause ? cause->message : "timed out", what,
                     ended ? "has ended" : "may still be running");
}
