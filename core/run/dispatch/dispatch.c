#include "run/dispatch/dispatch.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "run/dispatch/following.h"
#include "run/dispatch/grouping.h"
#include "run/dispatch/scheduler.h"
#include "run/dispatch/task_values.h"

typedef struct {
    Execution *execution;
    const RunOptions *options;
    const Sources *sources;
    Scheduler *scheduler;
    Following *following;
    bool has_saved_job; // until the workspace denies us one
    bool shares_runs;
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

static int retries_left(const Dispatcher *self, const Step *step)
{
    // A job's own retries are meant for its clusters. On this machine they would only delay the error.
    bool is_local_task = step->declaration && self->options->is_local;
    int allowed = is_local_task ? self->options->overrides.retries : step->retries;
    return MAX(allowed - self->retries_used[step->index], 0);
}

// A fresh token is made if `token` is NULL.
static Submission *begin_submission(Dispatcher *self, const char *token)
{
    Execution *execution = self->execution;
    Submission *submission = submission_new(token, execution_next_sequence(execution), clock_epoch());
    // With nobody to send again what an ordering edge has held back, --keep-going gets the graph alone.
    submission->jobs = self->options->no_wait && self->options->keep_going ? 0 : (guint)self->options->jobs;
    invocation_add_submission(execution->invocation, submission);
    return submission;
}

// Adds the steps (Step), records the submission, and has it sent. `missing` is the one that it repeats, or NULL.
static void send_submission(Dispatcher *self, Submission *submission, const GPtrArray *steps, const Submission *missing)
{
    Execution *execution = self->execution;
    FOR_EACH (const Step, step, steps) {
        Attempt *attempt =
            invocation_submit(execution->invocation, submission, step, inputs_to_record(self, step, missing));
        attempt->engine_retries = self->shares_runs ? retries_left(self, step) : 0;
    }
    if (!execution_record(execution, record_of_submission(submission)))
        fail_unsent(self, submission);
    else if (missing)
        following_add(self->following, submission, SEND_AGAIN);
    else
        following_add(self->following, submission, execution->has_run ? SEND_LATER : SEND_FIRST);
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
// with its token, so that at most one of the two runs. If they must first wait for something, a new run of them is
// wanted anyway.
static void submit_missing_again(Dispatcher *self)
{
    const Invocation *invocation = self->execution->invocation;
    g_autoptr(GHashTable) latest = latest_submissions(invocation);
    for (guint i = 0, count = invocation->submissions->len; i < count; i++) {
        const Submission *missing = invocation->submissions->pdata[i];
        if (!missing->is_missing)
            continue;
        g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
        FOR_EACH (Step, step, invocation->plan->steps)
            if (g_hash_table_lookup(latest, step->id) == missing)
                g_hash_table_add(members, step);
        g_autoptr(GPtrArray) steps = scheduler_next_together(self->scheduler, &(StepChoice){G_MAXUINT, members});
        if (steps->len == 0)
            continue;
        Submission *submission = begin_submission(self, missing->token);
        submission->kind = missing->kind;
        submission->repair = cJSON_Duplicate(missing->repair, true);
        send_submission(self, submission, steps, missing);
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
        g_autoptr(GPtrArray) steps = g_ptr_array_new();
        g_ptr_array_add(steps, (Step *)step);
        send_submission(self, begin_submission(self, NULL), steps, NULL);
    }
}

// Sets *repair if the steps can run within an earlier run. It fails if they can't, and need that run's task values.
static bool look_for_repair(Dispatcher *self, const GPtrArray *steps, cJSON **repair, GError **error)
{
    const Plan *plan = self->execution->invocation->plan;
    if (!plan_is_one_run(plan))
        return true;
    g_autoptr(GError) cause = NULL;
    *repair = task_values_find_repair(self->execution, plan, steps, &cause);
    if (!error_is(cause, ERROR_NOT_FOUND))
        return *repair || fail_with(error, &cause);
    g_autoptr(GPtrArray) setters = task_values_missing_setters(steps);
    if (setters->len == 0)
        return true;
    return fail(error, ERROR_REFUSED, "the task values of %s are gone: %s. Resume with --changed to run it again.",
                ((const Step *)setters->pdata[0])->id, cause->message);
}

static void submit_together(Dispatcher *self)
{
    Execution *execution = self->execution;
    const Plan *plan = execution->invocation->plan;
    if (!may_start_more(self) || following_count(self->following) > 0)
        return;
    StepChoice choice = {MOST_TASKS_IN_A_RUN, .one_round = plan_is_one_run(plan)};
    g_autoptr(GPtrArray) steps = scheduler_next_together(self->scheduler, &choice);
    if (steps->len == 0)
        return;
    cJSON *repair = NULL;
    g_autoptr(GError) cause = NULL;
    if (!look_for_repair(self, steps, &repair, &cause)) {
        execution_note_problem(execution, cause);
        return;
    }
    Submission *submission = begin_submission(self, NULL);
    submission->repair = repair;
    if (repair)
        submission->kind = SUBMISSION_REPAIR;
    else if (grouping_choose(plan, steps, self->options, self->has_saved_job).mode == GROUPING_SAVED_JOB)
        submission->kind = SUBMISSION_JOB_RUN;
    send_submission(self, submission, steps, NULL);
}

static void submit_what_is_ready(Dispatcher *self)
{
    if (self->shares_runs)
        submit_together(self);
    else
        submit_separately(self);
}

static bool will_retry(Dispatcher *self, const Attempt *attempt)
{
    if (attempt->step->declaration && !self->options->is_local) // its retries are the server's alone
        return false;
    Status status = attempt->outcome.status;
    bool ran_and_failed = attempt_may_have_run(attempt) && (status == STATUS_FAILED || status == STATUS_TIMED_OUT);
    return ran_and_failed && attempt->outcome.retries < retries_left(self, attempt->step) && may_start_more(self);
}

// A step that a shared run passed over may only have been behind a failure in its order, and then it has yet to run. If
// nothing at all ran, sending it again would go the same way.
static bool was_passed_over(const Attempt *attempt)
{
    if (attempt->outcome.status != STATUS_SKIPPED)
        return false;
    if (attempt->submission->was_not_allowed)
        return true;
    if (attempt->step->declaration) // it has no edges but its own
        return false;
    FOR_EACH (const Attempt, other, attempt->submission->attempts)
        if (status_is_failure(other->outcome.status))
            return true;
    return false;
}

// The next steps don't wait for the result of this one.
static void on_ended(void *data, const Attempt *attempt)
{
    Dispatcher *self = data;
    if (will_retry(self, attempt) || attempt->outcome.status == STATUS_SKIPPED)
        return;
    scheduler_settle(self->scheduler, attempt->step, attempt->outcome.status);
    if (!self->shares_runs)
        submit_separately(self);
}

static void choose_grouping(Dispatcher *self)
{
    const Invocation *invocation = self->execution->invocation;
    g_autoptr(GPtrArray) steps = invocation_steps_to_run(invocation);
    Grouping grouping = grouping_choose(invocation->plan, steps, self->options, self->has_saved_job);
    self->shares_runs = grouping.mode != GROUPING_SEPARATE_RUNS;
}

static void do_without_saved_job(Dispatcher *self)
{
    self->has_saved_job = false;
    if (self->execution->invocation->plan->is_declared) {
        g_autoptr(GError) cause =
            g_error_new_literal(ERROR_DOMAIN, ERROR_DENIED,
                                "a declared job runs as a saved job of ours, and the workspace does not allow that");
        execution_note_problem(self->execution, cause);
        return;
    }
    choose_grouping(self);
    user_tell(self->execution->context->user, TONE_WARNING, "without a saved job, %s",
              self->shares_runs ? "this is a one-time run: it can't share a job cluster, or be repaired by a resume"
                                : "the notebooks are sent as separate runs, and each starts a cluster of its own");
}

static bool on_completed(void *data, const Attempt *attempt)
{
    Dispatcher *self = data;
    const Submission *submission = attempt->submission;
    if (submission->was_not_allowed && submission->kind == SUBMISSION_JOB_RUN && self->has_saved_job)
        do_without_saved_job(self);
    if (will_retry(self, attempt)) {
        execution_emit(self->execution, EVENT_RETRYING, attempt);
        self->retries_used[attempt->step->index] += attempt->outcome.retries + 1;
    } else if (!was_passed_over(attempt)) {
        scheduler_settle(self->scheduler, attempt->step, attempt->outcome.status);
        return true;
    }
    scheduler_put_back(self->scheduler, attempt->step);
    return false;
}

static bool is_planned(Status status)
{
    return status == STATUS_PLANNED;
}

static bool is_done(Dispatcher *self)
{
    if (following_count(self->following) == 0)
        return !loop_interrupted(self->execution->context->loop, NULL);
    if (!self->options->no_wait)
        return false;
    bool has_more_to_send = may_start_more(self) && invocation_count(self->execution->invocation, is_planned) > 0;
    return !has_more_to_send && following_can_be_left(self->following);
}

static void run_until_done(Dispatcher *self)
{
    Loop *loop = self->execution->context->loop;
    for (;;) {
        following_heed_signals(self->following);
        submit_what_is_ready(self);
        following_advance(self->following);
        // What has just ended may have made room for more, and that is sent without a pause.
        guint count = following_count(self->following);
        submit_what_is_ready(self);
        if (following_count(self->following) > count)
            continue;
        if (is_done(self))
            return;
        execution_emit(self->execution, EVENT_TICK, NULL);
        if (!loop_interrupted(loop, NULL))
            loop_turn(loop);
    }
}

bool dispatch(Execution *execution, const RunOptions *options, const Sources *sources, GError **error)
{
    const Invocation *invocation = execution->invocation;
    g_autoptr(Scheduler) scheduler = scheduler_new(invocation, (guint)options->jobs, options->keep_going);
    g_autofree int *retries_used = g_new0(int, invocation->attempts->len);
    Dispatcher self = {execution, options, sources, scheduler, .has_saved_job = true, .retries_used = retries_used};
    choose_grouping(&self);
    bool stops_at_failure = !options->keep_going && !invocation->plan->is_declared;
    Starter starter = {on_ended, on_completed, &self, stops_at_failure};
    g_autoptr(Following) following = following_new(execution, &starter);
    self.following = following;

    submit_missing_again(&self);
    run_until_done(&self);
    return !execution->is_cancelled || fail(error, ERROR_INTERRUPTED, "interrupted");
}
