#include "watch/watch.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "watch/poll.h"

// With this many undelivered events, polling waits. The workspace keeps the rest meanwhile.
#define MOST_PENDING 10000
#define LONGEST_RETRY_DELAY MINUTE
// A webhook can arrive a moment before the API shows what it announces.
#define SECOND_LOOK (3 * SECOND)
// How long a delivery that is under way may go on after an interruption.
#define DELIVERY_GRACE clock_from_wall(3 * SECOND)

typedef struct {
    bool under_way;
    Millis not_before;
} Delivery;

typedef struct {
    const Watch *watch;
    WatchState *state;
    Loop *loop;
    User *user;
    Delivery deliveries[OUTLETS];
    Millis next_poll;
    bool out_of_contact, stopping;
} Watcher;

// A line is printed before it is recorded as sent. A kill in between then repeats it at the next start, where the other
// order would lose it.
static bool print_pending(Watcher *watcher, GError **error)
{
    GQueue *pending = &watcher->state->pending[OUTLET_PRINT];
    while (!g_queue_is_empty(pending)) {
        if (!watcher->watch->print(g_queue_peek_head(pending), error))
            return false;
        if (!state_sent(watcher->state, OUTLET_PRINT, error))
            return false;
    }
    return true;
}

// Events are on disk, together with the cursor that has passed them, before any goes out.
static bool report(Watcher *watcher, const GPtrArray *lines, GError **error)
{
    for (Outlet outlet = 0; outlet < OUTLETS; outlet++)
        if (outlet == OUTLET_PRINT || watcher->watch->senders[outlet])
            FOR_EACH (const char, line, lines)
                g_queue_push_tail(&watcher->state->pending[outlet], g_strdup(line));
    if (!state_save(watcher->state, error))
        return false;
    return print_pending(watcher, error);
}

static void retry_later(Watcher *watcher, Outlet outlet, const GError *failure)
{
    Delivery *delivery = &watcher->deliveries[outlet];
    Millis delay = MIN(SECOND << watcher->state->failures[outlet], LONGEST_RETRY_DELAY);
    bool again = watcher->watch->mode == WATCH_FOR_EVER && !watcher->stopping;
    delivery->not_before = again ? clock_now() + delay : NEVER;
    g_autofree char *when = format_duration(delay);
    user_tell(watcher->user, TONE_WARNING, "--%s failed: %s%s%s", outlet_names[outlet], failure->message,
              again ? "; trying again in " : "", again ? when : "");
}

static bool record_delivery(Watcher *watcher, Outlet outlet, const GError *failure, GError **error)
{
    if (!failure)
        return state_sent(watcher->state, outlet, error);
    retry_later(watcher, outlet, failure);
    return state_failed(watcher->state, outlet, error);
}

// Each outlet gets its events in order, so one that fails holds back those behind it for a while.
static bool advance_delivery(Watcher *watcher, Outlet outlet, GError **error)
{
    Sender *sender = watcher->watch->senders[outlet];
    Delivery *delivery = &watcher->deliveries[outlet];
    GQueue *pending = &watcher->state->pending[outlet];
    while (sender && !g_queue_is_empty(pending)) {
        if (!delivery->under_way) {
            if (watcher->stopping || !loop_due(watcher->loop, delivery->not_before))
                break;
            sender->start(sender, g_queue_peek_head(pending));
        }
        g_autoptr(GError) failure = NULL;
        delivery->under_way = !sender->finished(sender, &failure);
        if (delivery->under_way)
            break;
        if (!record_delivery(watcher, outlet, failure, error))
            return false;
    }
    return true;
}

static bool advance_deliveries(Watcher *watcher, GError **error)
{
    if (!advance_delivery(watcher, OUTLET_EXEC, error))
        return false;
    return advance_delivery(watcher, OUTLET_POST, error);
}

static bool is_delivering(const Watcher *watcher)
{
    return watcher->deliveries[OUTLET_EXEC].under_way || watcher->deliveries[OUTLET_POST].under_way;
}

static bool finish_deliveries(Watcher *watcher, Millis deadline, GError **error)
{
    while (!loop_interrupted(watcher->loop, error)) {
        if (!advance_deliveries(watcher, error))
            return false;
        if (!is_delivering(watcher) || loop_due(watcher->loop, deadline))
            return true;
        loop_turn(watcher->loop);
    }
    return false;
}

static guint count_undelivered(const Watcher *watcher)
{
    guint most = 0;
    for (Outlet outlet = 0; outlet < OUTLETS; outlet++)
        if (watcher->watch->senders[outlet])
            most = MAX(most, watcher->state->pending[outlet].length);
    return most;
}

static bool poll_and_report(Watcher *watcher, GError **error)
{
    const Watch *watch = watcher->watch;
    if (count_undelivered(watcher) >= MOST_PENDING) {
        user_tell(watcher->user, TONE_WARNING, "not polling until fewer than %d events await delivery", MOST_PENDING);
        return true;
    }
    g_autoptr(GPtrArray) lines = watch->mode == WATCH_SAMPLE
                                     ? poll_sample(&watch->source, error)
                                     : poll_source(&watch->source, watcher->state->cursor, error);
    if (!lines)
        return false;
    return report(watcher, lines, error);
}

// Once watching has begun, an outage of any length is waited out.
static bool poll_patiently(Watcher *watcher, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (poll_and_report(watcher, &cause)) {
        bool is_first = watcher->next_poll == 0;
        if (is_first)
            user_tell(watcher->user, TONE_NOTE, "Watching %s.", watcher->state->subject);
        if (watcher->out_of_contact)
            user_tell(watcher->user, TONE_NOTE, "The workspace is back.");
        watcher->out_of_contact = false;
        watcher->next_poll = clock_now() + watcher->watch->interval;
        return true;
    }
    bool has_begun = watcher->state->cursor->since != 0;
    if (!has_begun || !error_is(cause, ERROR_UNREACHABLE))
        return fail_with(error, &cause);
    if (!watcher->out_of_contact)
        user_tell(watcher->user, TONE_WARNING, "%s; waiting for the workspace to come back", cause->message);
    watcher->out_of_contact = true;
    watcher->next_poll = clock_now() + MIN(watcher->watch->interval, LONGEST_RETRY_DELAY);
    return true;
}

// Whatever goes wrong with the run that a webhook names, polling goes on and makes up for it.
static bool look_at_run(Watcher *watcher, const char *id, GError **error)
{
    g_autoptr(GError) cause = NULL;
    bool going = false;
    g_autoptr(GPtrArray) lines = poll_run(&watcher->watch->source, watcher->state->cursor, id, &going, &cause);
    if (going || error_is(cause, ERROR_UNREACHABLE))
        watcher->next_poll = MIN(watcher->next_poll, clock_now() + SECOND_LOOK);
    if (cause && !error_is(cause, ERROR_INTERRUPTED))
        user_tell(watcher->user, TONE_WARNING, "cannot read run %s, which a webhook named: %s", id, cause->message);
    if (!lines)
        return true;
    return report(watcher, lines, error);
}

static bool step(Watcher *watcher, GError **error)
{
    if (!advance_deliveries(watcher, error))
        return false;
    if (loop_due(watcher->loop, watcher->next_poll))
        return poll_patiently(watcher, error);
    Webhooks *webhooks = watcher->watch->webhooks;
    g_autofree char *named = webhooks && count_undelivered(watcher) < MOST_PENDING ? webhooks_next(webhooks) : NULL;
    if (named)
        return look_at_run(watcher, named, error);
    if (watcher->state->appended && !is_delivering(watcher))
        return state_save(watcher->state, error);
    loop_turn(watcher->loop);
    return true;
}

static bool watch_for_ever(Watcher *watcher, GError **error)
{
    while (!loop_interrupted(watcher->loop, error))
        if (!step(watcher, error))
            break;
    return false;
}

static bool watch_once(Watcher *watcher, GError **error)
{
    // What is left from last time goes first, since it needs no workspace.
    if (!finish_deliveries(watcher, NEVER, error))
        return false;
    if (!poll_and_report(watcher, error))
        return false;
    if (!finish_deliveries(watcher, NEVER, error))
        return false;
    if (count_undelivered(watcher) > 0)
        return fail(error, ERROR_FAILED, "a delivery failed");
    return true;
}

static void wind_up(Watcher *watcher, GError **error)
{
    WatchState *state = watcher->state;
    watcher->stopping = true;
    loop_acknowledge(watcher->loop);
    finish_deliveries(watcher, clock_now() + DELIVERY_GRACE, NULL);
    if (state->appended)
        state_save(state, NULL); // it only tidies what is on disk already
    guint count = count_undelivered(watcher);
    if (count && state->path)
        error_append(error, "%s keeps %u undelivered event%s for the next run.", state->path, count, plural(count));
    else if (count)
        error_append(error, "%u event%s went undelivered. With --state FILE they would be kept.", count, plural(count));
}

bool watch_run(const Watch *watch, GError **error)
{
    Watcher watcher = {watch, watch->state, watch->source.api->loop, watch->source.api->user};
    for (Outlet outlet = OUTLET_EXEC; outlet < OUTLETS; outlet++)
        if (!watch->senders[outlet] && watch->state->pending[outlet].length)
            user_tell(watcher.user, TONE_WARNING, "%s keeps undelivered events until --%s is given again",
                      watch->state->path, outlet_names[outlet]);
    bool ok = print_pending(&watcher, error);
    if (ok)
        ok = watch->mode == WATCH_FOR_EVER ? watch_for_ever(&watcher, error) : watch_once(&watcher, error);
    wind_up(&watcher, error);
    return ok;
}
