#include "api/follow.h"

#include "api/pages.h"
#include "base/error.h"

#include <string.h>

// Polls have a budget: one every half second while the work is young, and one a second after that.
#define YOUNG_FOR (2 * MINUTE)
#define YOUNG_INTERVAL ((Millis)500)
#define OLD_INTERVAL SECOND
// A poll waits until the budget has this many to spare: itself, and half of one more. That way a longer first pause
// pays for the very first poll, which is made at once to fetch the URL.
#define POLL_RESERVE 1.5
// Work that has been going for a while is given this many polls to start with, not all that it has left unused.
#define STARTING_POLLS 2

// Work with an expected duration probably ends between these percentages of it. Before that window it is polled this
// many times more slowly, and the polls that are saved are spent within it, down to the shortest interval.
#define WINDOW_OPENS_PERCENT 80
#define WINDOW_CLOSES_PERCENT 120
#define EARLY_SLOWDOWN 4
#define SHORTEST_WINDOW_INTERVAL (SECOND / 8)

// Brief work in its first seconds, and work that is being cancelled, may end at any moment. They are polled outside
// the budget, at intervals of half the time that has passed.
#define BRIEF_FOR (2 * SECOND)
#define SHORTEST_BRIEF_INTERVAL ((Millis)50)
#define SHORTEST_CANCEL_INTERVAL (SECOND / 5)

// After "too many requests", polls are this many times further apart.
#define THROTTLED_SLOWDOWN 2
// Polls in a row that may be refused before contact counts as lost. A VPN that reconnects causes a few.
#define MOST_REFUSALS 10

struct Follower {
    Api *api;
    char *status_path, *cancel_path;
    cJSON *cancel_body;
    bool (*ended)(const cJSON *status);
    Millis started_at, expected_duration;
    bool brief;

    Call *poll, *cancel;
    cJSON *status, *gathering; // the latest whole status, and the pages of the next
    Millis polled_at, next_poll, canceled_at;
    double spent; // polls so far
    int refusals;
    bool cancel_answered, work_is_gone;
};

// How many polls the budget allows up to an age.
static double budget_at(Millis age)
{
    Millis while_young = MIN(age, YOUNG_FOR);
    return (double)while_young / (double)YOUNG_INTERVAL + (double)(age - while_young) / (double)OLD_INTERVAL;
}

// The interval that puts the polls where the work is likely to end. `steady` is the budget's own.
static Millis preferred_interval(const Follower *follower, Millis age, Millis steady)
{
    Millis opens = follower->expected_duration * WINDOW_OPENS_PERCENT / 100;
    Millis closes = follower->expected_duration * WINDOW_CLOSES_PERCENT / 100;
    if (age < opens)
        return MIN(EARLY_SLOWDOWN * steady, opens - age);
    double spare_polls = budget_at(closes) - follower->spent - POLL_RESERVE;
    if (age >= closes || spare_polls <= 1)
        return steady;
    Millis evenly_spread = (Millis)((double)(closes - age) / spare_polls);
    return CLAMP(evenly_spread, SHORTEST_WINDOW_INTERVAL, steady);
}

// The time from the latest poll to the next.
static Millis poll_interval(const Follower *follower)
{
    if (follower->canceled_at) {
        Millis since_cancel = follower->polled_at - follower->canceled_at;
        return CLAMP(since_cancel / 2, SHORTEST_CANCEL_INTERVAL, OLD_INTERVAL);
    }
    Millis age = follower->polled_at - follower->started_at;
    if (follower->brief && age < BRIEF_FOR)
        return MAX(age / 2, SHORTEST_BRIEF_INTERVAL);
    Millis steady = age < YOUNG_FOR ? YOUNG_INTERVAL : OLD_INTERVAL;
    double polls_short = follower->spent + POLL_RESERVE - budget_at(age);
    Millis until_affordable = (Millis)(polls_short * (double)steady);
    Millis preferred = preferred_interval(follower, age, steady);
    return MAX(until_affordable, preferred);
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
        .started_at = clock_now() - work->age,
        .expected_duration = work->expected_duration,
        .brief = work->brief,
        .spent = MAX(budget_at(work->age) - STARTING_POLLS, 0),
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
    Millis interval = poll_interval(follower);
    if (pace_is_slowed(api_status_pace(follower->api)))
        interval *= THROTTLED_SLOWDOWN;
    follower->next_poll = follower->polled_at + interval;
}

static void take_cancel_answer(Follower *follower)
{
    g_autoptr(GError) cause = NULL;
    if (!call_wait(follower->cancel, &cause))
        user_tell(follower->api->user, TONE_WARNING, "cannot cancel: %s", cause->message);
    follower->cancel_answered = !error_is(cause, ERROR_UNREACHABLE);
    g_clear_pointer(&follower->cancel, call_free);
    follower_hurry(follower);
}

// Sets *status if the answer was the last page of one.
static bool take_poll_answer(Follower *follower, const cJSON **status, GError **error)
{
    g_autoptr(GError) cause = NULL;
    cJSON *page = call_json(follower->poll, &cause);
    g_clear_pointer(&follower->poll, call_free);
    follower->work_is_gone = error_is(cause, ERROR_NOT_FOUND) && strstr(cause->message, "does not exist");
    if (!page) {
        g_clear_pointer(&follower->gathering, cJSON_Delete);
        follower->refusals++;
        // An unreachable workspace has been waited for already.
        if (error_is(cause, ERROR_UNREACHABLE) || follower->refusals >= MOST_REFUSALS)
            return fail(error, ERROR_UNKNOWN, "lost contact: %s", cause->message);
        return true;
    }
    g_autofree char *next_page = pages_join(&follower->gathering, page);
    if (next_page) {
        request_page(follower, next_page);
        return true;
    }
    cJSON_Delete(follower->status);
    follower->status = g_steal_pointer(&follower->gathering);
    follower->refusals = 0;
    *status = follower->status;
    return true;
}

bool follower_advance(Follower *follower, const cJSON **status, GError **error)
{
    *status = NULL;
    if (follower->cancel && call_done(follower->cancel))
        take_cancel_answer(follower);
    if (follower->poll && call_done(follower->poll)) {
        if (!take_poll_answer(follower, status, error))
            return false;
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

bool follower_cancel_is_throttled(const Follower *follower)
{
    return follower->cancel && call_reply(follower->cancel)->status == HTTP_TOO_MANY_REQUESTS;
}

bool follower_cancel_answered(const Follower *follower)
{
    return follower->cancel_answered;
}

bool follower_work_is_gone(const Follower *follower)
{
    return follower->work_is_gone;
}

// Turns the loop until the work has ended or the deadline has passed; *ended says which.
static bool wait_until(Follower *follower, Millis deadline, void (*changed)(const cJSON *, void *), void *data,
                       bool *ended, GError **error)
{
    Loop *loop = follower->api->loop;
    for (;;) {
        const cJSON *status;
        if (!follower_advance(follower, &status, error))
            return false;
        if (status && changed)
            changed(status, data);
        *ended = status && follower->ended(status);
        if (*ended || loop_due(loop, deadline))
            return true;
        if (loop_interrupted(loop, error))
            return false;
        loop_turn(loop);
    }
}

cJSON *follow(Api *api, const Work *work, const char *what, Millis timeout, void (*changed)(const cJSON *, void *),
              void *data, GError **error)
{
    g_autoptr(Follower) follower = follower_new(api, work);
    g_autoptr(GError) cause = NULL;
    bool ended = false;
    wait_until(follower, timeout ? clock_now() + timeout : NEVER, changed, data, &ended, &cause);
    if (ended)
        return g_steal_pointer(&follower->status);
    if (work->cancel_path && !error_is(cause, ERROR_UNKNOWN)) {
        if (error_is(cause, ERROR_INTERRUPTED))
            loop_acknowledge(api->loop);
        user_tell(api->user, TONE_NOTE, "Cancelling %s", what);
        follower_cancel(follower);
        wait_until(follower, clock_now() + CANCEL_GRACE, changed, data, &ended, NULL);
    }
    const char *state = ended ? "has ended" : "may still be running";
    if (cause)
        return fail_null(error, cause->code, "%s; %s %s", cause->message, what, state);
    return fail_null(error, ended ? ERROR_FAILED : ERROR_UNKNOWN, "timed out; %s %s", what, state);
}
