#include "run/dispatch/tracker.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

Changes changes_new(void)
{
    return (Changes){.ended = g_ptr_array_new(), .completed = g_ptr_array_new()};
}

void changes_clear(Changes *changes)
{
    g_ptr_array_unref(changes->ended);
    g_ptr_array_unref(changes->completed);
}

Tracker *tracker_new(Execution *execution, Submission *submission, Sending sending)
{
    Tracker *tracker = g_new(Tracker, 1);
    *tracker = (Tracker){
        .submission = submission,
        .sending = sending,
        .journal_mark = sending == SEND_NEVER ? 0 : journal_mark(execution->journal),
        .is_complete = g_new(bool, submission->attempts->len),
    };
    FOR_EACH (Attempt, attempt, submission->attempts) {
        tracker->is_complete[attempt->position] = !status_is_open(attempt->outcome.status);
        if (attempt->outcome.status == STATUS_UNKNOWN) { // we are about to ask again
            attempt_set_status(attempt, STATUS_SUBMITTED, 0);
            output_clear(&attempt->output);
        }
    }
    return tracker;
}

void tracker_free(Execution *execution, Tracker *tracker)
{
    if (tracker->run)
        execution->engine->close_run(execution->engine, tracker->run);
    g_free(tracker->is_complete);
    g_free(tracker);
}

static void record_news(Execution *execution, const Tracker *tracker, const Changes *changes)
{
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    g_ptr_array_extend(changed, changes->ended, NULL, NULL);
    FOR_EACH (Attempt, attempt, changes->completed)
        if (attempt->outcome.code_verified && !g_ptr_array_find(changes->ended, attempt, NULL))
            g_ptr_array_add(changed, attempt);
    if (changed->len > 0)
        execution_record(execution, record_of_news(execution->invocation, tracker->submission, changed));
    FOR_EACH (const Attempt, attempt, changes->completed)
        execution_record(execution, record_of_output(attempt));
}

// Gives the attempts that are still submitted a status, and completes all. `reason` may be NULL.
static void finish(Execution *execution, Tracker *tracker, Status status, const GError *reason, Changes *changes)
{
    tracker->is_finished = true;
    FOR_EACH (Attempt, attempt, tracker->submission->attempts) {
        if (attempt->outcome.status == STATUS_SUBMITTED) {
            attempt_set_status(attempt, status, execution_next_sequence(execution));
            text_assign(&attempt->output.error, reason ? reason->message : NULL);
            g_ptr_array_add(changes->ended, attempt);
        }
        if (!tracker->is_complete[attempt->position])
            g_ptr_array_add(changes->completed, attempt);
        tracker->is_complete[attempt->position] = true;
    }
}

// For a submission that started no run. That is a failure only if we wanted one. `reason` may be NULL if we did not.
static void finish_unstarted(Execution *execution, Tracker *tracker, const GError *reason, Changes *changes)
{
    if (!reason || tracker->sending == SEND_NEVER || tracker->stop == STATUS_CANCELED) {
        finish(execution, tracker, STATUS_SKIPPED, NULL, changes);
        return;
    }
    execution_note_problem(execution, reason);
    finish(execution, tracker, STATUS_FAILED, reason, changes);
}

// The intent must be on the disk before the run can exist, or a crash would leave a run that nobody knows of.
static void open_run_when_recorded(Execution *execution, Tracker *tracker, Changes *changes)
{
    // An earlier command may have sent it, so it must be looked for even if it is no longer wanted.
    if (tracker->stop && tracker->sending == SEND_AGAIN)
        tracker->sending = SEND_NEVER;
    g_autoptr(GError) cause = NULL;
    bool is_recorded = tracker->sending == SEND_NEVER;
    bool is_wanted = is_recorded || !tracker->stop;
    if (!is_recorded && is_wanted)
        is_wanted =
            journal_sync(execution->journal, tracker->journal_mark, execution->context->loop, &is_recorded, &cause);
    if (!is_wanted) {
        tracker->submission->is_missing = tracker->sending == SEND_AGAIN;
        finish_unstarted(execution, tracker, cause, changes);
    } else if (is_recorded) {
        tracker->run = execution->engine->open_run(execution->engine, execution->invocation, tracker->submission,
                                                   tracker->sending);
    }
}

static void take_run(Execution *execution, Tracker *tracker, Changes *changes)
{
    const Run *run = tracker->run;
    Submission *submission = tracker->submission;
    if (run->id != submission->run_id || !streq(run->url, submission->url)) {
        submission_set_run(submission, run->id, run->url);
        g_autoptr(GPtrArray) no_attempts = g_ptr_array_new();
        execution_record(execution, record_of_news(execution->invocation, submission, no_attempts));
    }
    if (run->id || run->url || run->state == RUN_LOST)
        execution->has_run = true;
    if (!tracker->is_announced && (run->url || run->state == RUN_ACTIVE)) {
        tracker->is_announced = true;
        changes->has_started = true;
    }
}

// We know nothing of an end until we hear of it. But a command on another machine did, and has gone on from there.
static Sequence sequence_of_end(Execution *execution, const Outcome *outcome)
{
    Sequence now = execution_next_sequence(execution);
    if (!invocation_may_lack_runs(execution->invocation) || !outcome->started_at)
        return now;
    return MIN(now, outcome->started_at + outcome->duration);
}

static void take_observation(Execution *execution, Tracker *tracker, Attempt *attempt, Changes *changes)
{
    Observation *seen = &tracker->run->steps[attempt->position];
    bool has_ended = seen->outcome.status != STATUS_SUBMITTED;
    bool is_news = has_ended && attempt->outcome.status == STATUS_SUBMITTED;
    attempt_update(attempt, &seen->outcome, is_news ? sequence_of_end(execution, &seen->outcome) : 0);
    if (!streq(attempt->waiting, seen->waiting))
        text_assign(&attempt->waiting, seen->waiting);
    if (is_news)
        g_ptr_array_add(changes->ended, attempt);

    // Once the run is out of reach, what has arrived of the output must do.
    if (has_ended && (!seen->output_is_coming || run_is_finished(tracker->run))) {
        output_clear(&attempt->output);
        attempt->output = seen->output;
        seen->output = (Output){0};
        tracker->is_complete[attempt->position] = true;
        g_ptr_array_add(changes->completed, attempt);
    }
}

static void take_ending(Execution *execution, Tracker *tracker, Changes *changes)
{
    const Run *run = tracker->run;
    tracker->submission->is_missing = run->state == RUN_MISSING;
    if (run->state == RUN_NOT_ALLOWED) { // the dispatcher may know another way
        tracker->submission->was_not_allowed = true;
        user_tell(execution->context->user, TONE_WARNING, "%s", run->error->message);
        finish_unstarted(execution, tracker, NULL, changes);
        return;
    }
    if (run->state == RUN_REFUSED || run->state == RUN_MISSING) {
        finish_unstarted(execution, tracker, run->error, changes);
        return;
    }
    if (run->state == RUN_ENDED && run->error) {
        text_assign(&execution->invocation->run_error, run->error->message);
        g_autoptr(GPtrArray) no_attempts = g_ptr_array_new();
        execution_record(execution, record_of_news(execution->invocation, tracker->submission, no_attempts));
    }
    finish(execution, tracker, STATUS_UNKNOWN, run->error, changes);
}

static void poll_run(Execution *execution, Tracker *tracker, Changes *changes)
{
    Run *run = tracker->run;
    run->stop = tracker->stop;
    run->stops_at_failure = tracker->stops_at_failure;
    if (!run_is_finished(run))
        execution->engine->poll_run(execution->engine, run);
    take_run(execution, tracker, changes);
    FOR_EACH (Attempt, attempt, tracker->submission->attempts)
        if (!tracker->is_complete[attempt->position])
            take_observation(execution, tracker, attempt, changes);
    if (run_is_finished(run))
        take_ending(execution, tracker, changes);
}

void tracker_advance(Execution *execution, Tracker *tracker, Changes *changes)
{
    if (!tracker->run)
        open_run_when_recorded(execution, tracker, changes);
    if (tracker->run)
        poll_run(execution, tracker, changes);
    record_news(execution, tracker, changes);
}

void tracker_give_up(Tracker *tracker)
{
    if (tracker->run && !run_is_finished(tracker->run))
        run_finish(
            tracker->run, RUN_LOST,
            g_error_new_literal(ERROR_DOMAIN, ERROR_UNKNOWN, "it was told to stop, but its end is not confirmed"));
}

bool tracker_is_collecting(const Tracker *tracker)
{
    for (guint i = 0; tracker->run && i < tracker->submission->attempts->len; i++)
        if (tracker->run->steps[i].output_is_coming)
            return true;
    return false;
}
