#include "run/dispatch/following.h"

#include "api/follow.h"
#include "base/each.h"
#include "base/text.h"
#include "run/dispatch/result_words.h"

// How long a run may go on once it has been told to stop, when no signal is pressing.
#define STOP_PATIENCE MINUTE
// Wrappers such as timeout and sudo pass one signal on twice, so for this long a second one changes nothing.
#define DUPLICATE_SIGNAL_WINDOW clock_from_wall(SECOND / 2)
// Cancels leave in bursts, a second apart. After a longer pause than this they are not getting through.
#define CANCEL_PAUSE clock_from_wall(3 * SECOND / 2)

typedef struct {
    Tracker *tracker;
    Millis stop_acknowledged_at; // 0 until the request to stop it has been answered
} FollowedRun;

struct Following {
    Execution *execution;
    Starter starter;
    bool is_silent;
    GPtrArray *runs; // FollowedRun

    int signals;
    Millis signalled_at;
    Millis progress_at; // when the cancelling last got further: a cancel got an answer, or a run ended
};

Following *following_new(Execution *execution, const Starter *starter)
{
    Following *following = g_new(Following, 1);
    *following = (Following){.execution = execution, .runs = g_ptr_array_new()};
    if (starter)
        following->starter = *starter;
    g_autoptr(GPtrArray) open = invocation_open_submissions(execution->invocation);
    FOR_EACH (Submission, submission, open) {
        // One without a run could not be looked up just now, and sending it again settles the matter.
        bool may_send = starter && !submission->run_id && !submission->url;
        following_add(following, submission, may_send ? SEND_AGAIN : SEND_NEVER);
    }
    return following;
}

static void remove_run(Following *following, guint position)
{
    g_autofree FollowedRun *followed = g_ptr_array_steal_index(following->runs, position);
    tracker_free(following->execution, followed->tracker);
}

void following_free(Following *following)
{
    while (following->runs->len > 0)
        remove_run(following, following->runs->len - 1);
    g_ptr_array_unref(following->runs);
    g_free(following);
}

void following_add(Following *following, Submission *submission, Sending sending)
{
    FollowedRun *followed = g_new0(FollowedRun, 1);
    followed->tracker = tracker_new(following->execution, submission, sending);
    followed->tracker->stops_at_failure = following->starter.stops_at_failure;
    g_ptr_array_add(following->runs, followed);
}

// The server is given the timeout too, and this is for when it fails to act. Where a run has many steps or retries,
// the engine times each by itself.
static void enforce_timeout(Following *following, FollowedRun *followed)
{
    Tracker *tracker = followed->tracker;
    Millis timeout = submission_first_step(tracker->submission)->timeout;
    if (!submission_is_one_try(tracker->submission) || !timeout || !tracker->run || !tracker->run->began)
        return;
    if (!tracker->stop && loop_due(following->execution->context->loop, tracker->run->began + timeout))
        tracker->stop = STATUS_TIMED_OUT;
    // Only a run that is seen to go on is given up. An outage is waited out, as it is for any run.
    if (followed->stop_acknowledged_at && tracker->run->seen_at > followed->stop_acknowledged_at + STOP_PATIENCE)
        tracker_give_up(tracker);
}

static bool all_stops_are_acknowledged(const Following *following)
{
    FOR_EACH (const FollowedRun, followed, following->runs)
        if (!followed->stop_acknowledged_at)
            return false;
    return true;
}

// The wait counts from the latest progress, so it lasts while cancels are still going out, however many there are.
static Millis time_to_give_up(const Following *following)
{
    if (following->signals == 0) // the `cancel` command, which can afford to wait
        return following->progress_at + STOP_PATIENCE;
    if (following->signals == 1) // whoever sent it may soon kill us
        return following->progress_at + CANCEL_GRACE;
    // After a second signal we stay only to get the cancels out.
    Millis after_cancels = all_stops_are_acknowledged(following) ? 0 : following->progress_at + CANCEL_PAUSE;
    return MAX(following->signalled_at + DUPLICATE_SIGNAL_WINDOW, after_cancels);
}

static void report_completed(Following *following, const Attempt *attempt)
{
    const Starter *starter = &following->starter;
    const Context *context = following->execution->context;
    if (attempt->outcome.status == STATUS_SUCCEEDED && result_speaks_of_failure(attempt->output.result))
        user_tell(context->user, TONE_WARNING,
                  "%s succeeded, but its result speaks of a failure. To fail a run, raise an exception instead of "
                  "calling dbutils.notebook.exit.",
                  attempt->step->id);
    bool is_final = !starter->completed || starter->completed(starter->data, attempt);
    if (is_final && !following->is_silent)
        execution_emit(following->execution, EVENT_FINISHED, attempt);
}

static void advance_run(Following *following, FollowedRun *followed)
{
    Tracker *tracker = followed->tracker;
    g_auto(Changes) changes = changes_new();
    tracker_advance(following->execution, tracker, &changes);

    bool is_newly_acknowledged =
        !followed->stop_acknowledged_at && tracker->stop && tracker->run && tracker->run->stop_was_heard;
    if (is_newly_acknowledged)
        followed->stop_acknowledged_at = clock_now();
    bool is_worth_waiting = tracker->run && tracker->run->stop_is_throttled && following->signals < 2;
    if (is_newly_acknowledged || is_worth_waiting || changes.ended->len > 0)
        following->progress_at = clock_now();

    if (changes.has_started && !following->is_silent)
        FOR_EACH (const Attempt, attempt, tracker->submission->attempts)
            execution_emit(following->execution, EVENT_STARTED, attempt);
    if (following->starter.ended)
        FOR_EACH (const Attempt, attempt, changes.ended)
            following->starter.ended(following->starter.data, attempt);
    FOR_EACH (const Attempt, attempt, changes.completed)
        report_completed(following, attempt);
}

void following_advance(Following *following)
{
    bool is_over =
        following->execution->is_cancelled && loop_due(following->execution->context->loop, time_to_give_up(following));
    // A run that is added on the way is advanced in the same pass, so that no time is lost before it is sent.
    for (guint i = 0; i < following->runs->len;) {
        FollowedRun *followed = following->runs->pdata[i];
        if (is_over)
            tracker_give_up(followed->tracker);
        else if (following->starter.ended)
            enforce_timeout(following, followed);
        advance_run(following, followed);
        if (followed->tracker->is_finished)
            remove_run(following, i);
        else
            i++;
    }
}

static void cancel_all(Following *following)
{
    following->execution->is_cancelled = true;
    following->progress_at = clock_now();
    FOR_EACH (FollowedRun, followed, following->runs) {
        Tracker *tracker = followed->tracker;
        const Submission *submission = tracker->submission;
        if (tracker->stop)
            continue;
        tracker->stop = STATUS_CANCELED;
        if (submission_is_open(submission))
            user_tell(following->execution->context->user, TONE_NOTE, "Cancelling %s%s %s",
                      submission_first_step(submission)->id,
                      submission->attempts->len > 1 ? " and the rest of its run" : "",
                      submission->url ? submission->url : "");
    }
}

static void take_signal(Following *following)
{
    following->signals++;
    if (following->signals > 1)
        return;
    following->signalled_at = clock_now();
    cancel_all(following);
}

void following_heed_signals(Following *following)
{
    Loop *loop = following->execution->context->loop;
    while (loop_interrupted(loop, NULL)) {
        loop_acknowledge(loop);
        take_signal(following);
    }
}

guint following_count(const Following *following)
{
    return following->runs->len;
}

// With `url_will_do`, a run counts as known as soon as it can be named.
static bool all_are_known(const Following *following, bool url_will_do)
{
    FOR_EACH (const FollowedRun, followed, following->runs) {
        const Tracker *tracker = followed->tracker;
        if (!tracker->run || tracker->stop || tracker_is_collecting(tracker))
            return false;
        if (tracker->run->state != RUN_ACTIVE && !(url_will_do && tracker->run->url))
            return false;
    }
    return true;
}

bool following_can_be_left(const Following *following)
{
    return all_are_known(following, true);
}

bool runs_look_up(Execution *execution, GError **error)
{
    Loop *loop = execution->context->loop;
    g_autoptr(Following) following = following_new(execution, NULL);
    following->is_silent = true;
    while (!loop_interrupted(loop, error)) {
        following_advance(following);
        if (all_are_known(following, false))
            return true;
        loop_turn(loop);
    }
    return false;
}

bool runs_follow(Execution *execution, bool cancel, GError **error)
{
    Loop *loop = execution->context->loop;
    g_autoptr(Following) following = following_new(execution, NULL);
    if (cancel)
        cancel_all(following);
    while (!loop_interrupted(loop, error)) {
        following_advance(following);
        if (following_count(following) == 0)
            return true;
        execution_emit(execution, EVENT_TICK, NULL);
        loop_turn(loop);
    }
    return false;
}

bool runs_send_cancels(Execution *execution, GError **error)
{
    Loop *loop = execution->context->loop;
    g_autoptr(Following) following = following_new(execution, NULL);
    following->is_silent = true;
    FOR_EACH (FollowedRun, followed, following->runs)
        followed->tracker->stop = STATUS_CANCELED;
    Millis deadline = clock_now() + CANCEL_GRACE;
    while (!loop_interrupted(loop, error)) {
        following_advance(following);
        if (all_stops_are_acknowledged(following) || loop_due(loop, deadline))
            return true;
        loop_turn(loop);
    }
    return false;
}

void runs_cancel_on_signal(Execution *execution)
{
    Loop *loop = execution->context->loop;
    g_autoptr(Following) following = following_new(execution, NULL);
    following->is_silent = true;
    loop_acknowledge(loop); // unless whoever was interrupted has done so
    take_signal(following);
    for (;;) {
        following_heed_signals(following);
        following_advance(following);
        if (following_count(following) == 0)
            return;
        loop_turn(loop);
    }
}
