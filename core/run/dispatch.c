#include "run/dispatch.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "engine/workspace/request.h"
#include "run/following.h"
#include "run/scheduler.h"

typedef struct {
    Execution *execution;
    const RunOptions *options;
    const Sources *sources;
    Scheduler *scheduler;
    Following *following;
    int *retries_used; // by step
} Dispatcher;

// For a submission that could not be recorded, and so must not be sent.
static void fail_unsent(Dispatcher *self, const Submission *submission)
{
    FOR_EACH (Attempt, attempt, submission->attempts) {
        attempt_set_status(attempt, STATUS_FAILED, 0);
        text_assign(&attempt->output.error, self->execution->problem->message);
        scheduler_settle(self->scheduler, attempt->step, STATUS_FAILED);
        execution_emit(self->execution, EVENT_FINISHED, attempt);
    }
}

// If the missing submission did arrive, its run has the inputs of that time.
static Inputs inputs_to_record(const Dispatcher *self, const Step *step, const Submission *missing)
{
    if (missing)
        FOR_EACH (const Attempt, attempt, missing->attempts)
            if (streq(attempt->step->id, step->id))
                return inputs_copy(&attempt->inputs);
    return inputs_of(step, self->sources);
}

// Submits steps (Step) as one run. With a `missing` submission they take its token, so that at most one of the two
// runs.
static void submit(Dispatcher *self, const GPtrArray *steps, const Submission *missing)
{
    Execution *execution = self->execution;
    Sequence sequence = history_next_sequence(execution->history);
    Submission *submission = submission_new(missing ? missing->token : NULL, sequence, clock_epoch());
    invocation_add_submission(execution->invocation, submission);
    FOR_EACH (const Step, step, steps)
        invocation_submit(execution->invocation, submission, step, inputs_to_record(self, step, missing));

    if (!execution_record(execution, record_of_submission(submission)))
        fail_unsent(self, submission);
    else if (missing)
        following_add(self->following, submission, SEND_AGAIN);
    else
        following_add(self->following, submission, execution->has_run ? SEND_LATER : SEND_FIRST);
}

static void submit_one(Dispatcher *self, const Step *step)
{
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    g_ptr_array_add(steps, (Step *)step);
    submit(self, steps, NULL);
}

// By step id: the Submission that the step was last in.
static GHashTable *latest_submissions(const Invocation *invocation)
{
    GHashTable *latest = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Submission, submission, invocation->submissions)
        FOR_EACH (const Attempt, attempt, submission->attempts)
            g_hash_table_insert(latest, attempt->step->id, submission);
    return latest;
}

// An earlier command may have sent a submission of which no run was found. Its steps are sent again as they were then,
// unless they must wait for something first; in that case a new run of them is wanted anyway.
static void submit_missing_again(Dispatcher *self)
{
    const Invocation *invocation = self->execution->invocation;
    g_autoptr(GHashTable) latest = latest_submissions(invocation);
    for (guint i = 0, count = invocation->submissions->len; i < count; i++) {
        const Submission *submission = invocation->submissions->pdata[i];
        if (!submission->is_missing)
            continue;
        g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
        FOR_EACH (Step, step, invocation->plan->steps)
            if (g_hash_table_lookup(latest, step->id) == submission)
                g_hash_table_add(members, step);
        g_autoptr(GPtrArray) steps = scheduler_next_together(self->scheduler, G_MAXUINT, members);
        if (steps->len > 0)
            submit(self, steps, submission);
    }
}

static bool may_start_more(Dispatcher *self)
{
    // Without a record nothing more may start, but what is running is followed to its end.
    if (self->execution->problem || self->execution->is_cancelled)
        scheduler_halt(self->scheduler);
    return !scheduler_is_halted(self->scheduler);
}

static void submit_separately(Dispatcher *self)
{
    while (may_start_more(self)) {
        const Step *step = scheduler_next(self->scheduler);
        if (!step)
            return;
        submit_one(self, step);
    }
}

static void submit_together(Dispatcher *self)
{
    if (!may_start_more(self) || invocation_count(self->execution->invocation, status_is_open) > 0)
        return;
    g_autoptr(GPtrArray) steps = scheduler_next_together(self->scheduler, MOST_TASKS_IN_A_RUN, NULL);
    if (steps->len > 0)
        submit(self, steps, NULL);
}

static void submit_what_is_ready(Dispatcher *self)
{
    if (self->options->single_run)
        submit_together(self);
    else
        submit_separately(self);
}

static bool will_retry(Dispatcher *self, const Attempt *attempt)
{
    Status status = attempt->outcome.status;
    bool ran_and_failed = attempt_may_have_run(attempt) && (status == STATUS_FAILED || status == STATUS_TIMED_OUT);
    bool has_retries_left = self->retries_used[attempt->step->index] < attempt->step->retries;
    return ran_and_failed && has_retries_left && attempt->submission->attempts->len == 1 && may_start_more(self);
}

// The next steps don't wait for the result of this one.
static void on_ended(void *data, const Attempt *attempt)
{
    Dispatcher *self = data;
    if (will_retry(self, attempt))
        return;
    scheduler_settle(self->scheduler, attempt->step, attempt->outcome.status);
    if (!self->options->single_run)
        submit_separately(self);
}

static bool on_completed(void *data, const Attempt *attempt)
{
    Dispatcher *self = data;
    if (!will_retry(self, attempt)) {
        scheduler_settle(self->scheduler, attempt->step, attempt->outcome.status);
        return true;
    }
    execution_emit(self->execution, EVENT_RETRYING, attempt);
    self->retries_used[attempt->step->index]++;
    submit_one(self, attempt->step);
    return false;
}

static bool is_planned(Status status)
{
    return status == STATUS_PLANNED;
}

static bool is_done(Dispatcher *self)
{
    if (following_count(self->following) == 0)
        return true;
    if (!self->options->no_wait)
        return false;
    bool has_more_to_send = may_start_more(self) && invocation_count(self->execution->invocation, is_planned) > 0;
    return !has_more_to_send && following_can_be_left(self->following);
}

static void run_until_done(Dispatcher *self)
{
    for (;;) {
        following_heed_signals(self->following);
        submit_what_is_ready(self);
        following_advance(self->following);
        // What has just ended may have been the last thing that a single run was waiting for.
        guint count = following_count(self->following);
        submit_what_is_ready(self);
        if (following_count(self->following) > count)
            continue;
        if (is_done(self))
            return;
        execution_emit(self->execution, EVENT_TICK, NULL);
        loop_turn(self->execution->context->loop);
    }
}

bool dispatch(Execution *execution, const RunOptions *options, const Sources *sources, GError **error)
{
    const Invocation *invocation = execution->invocation;
    g_autoptr(Scheduler) scheduler = scheduler_new(invocation, (guint)options->jobs, options->keep_going);
    g_autofree int *retries_used = g_new0(int, invocation->attempts->len);
    Dispatcher self = {execution, options, sources, scheduler, .retries_used = retries_used};
    g_autoptr(Following) following = following_new(execution, &(Starter){on_ended, on_completed, &self});
    self.following = following;

    submit_missing_again(&self);
    run_until_done(&self);
    return !execution->is_cancelled || fail(error, ERROR_INTERRUPTED, "interrupted");
}
