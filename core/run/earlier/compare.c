#include "run/earlier/compare.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "history/salted.h"
#include "run/dispatch/following.h"
#include "run/dispatch/task_values.h"
#include "run/earlier/left_running.h"
#include "run/earlier/recall.h"
#include "run/earlier/reuse.h"

#define MOST_NAMED 5

// What follows a step's id in a sentence.
static char *explain(const Execution *execution, const Step *step, const Judgement *judgement)
{
    g_auto(PastAttempt) latest = index_latest_attempt(execution->history->index, execution->invocation, step);
    switch (judgement->reason) {
    case REUSE_OTHER_PARAMETERS:
        if (streq(latest.invocation, execution->invocation->id))
            return g_strdup("has run for another value since, and may have overwritten what it wrote");
        return g_strdup_printf("has run since with other parameters, in invocation %s", latest.invocation);
    case REUSE_OVERTAKEN:
        return g_strdup("has run since on another machine, or a step that it needs has");
    case REUSE_SETTINGS_CHANGED:
        if (step->declaration)
            return g_strdup("is declared differently than when it ran");
        return g_strdup("has other `task` or `submit` settings than it ran with");
    case REUSE_SOURCE_CHANGED:
        return g_strdup("has changed since it ran, or a notebook that it includes has");
    case REUSE_LAUNCHED_CHANGED:
        return g_strdup("launches a notebook that has changed since it ran");
    case REUSE_SAVED_MEANWHILE:
        return g_strdup("was saved in the workspace while it may have been running, so another version may have run");
    case REUSE_FILES_CHANGED:
        return g_strdup("may use the folder's plain files, and those have changed since it ran");
    case REUSE_EARLIER_VALUE:
        return g_strdup("has to run for an earlier value first");
    case REUSE_NEED_HAS_RUN:
        return g_strdup_printf("needs %s, which has run since", judgement->need->id);
    case REUSE_NEED_WILL_RUN:
        return g_strdup_printf("needs %s, which is running or has to run", judgement->need->id);
    default:
        if (!latest.invocation)
            return g_strdup("has no success on record any more");
        return g_strdup_printf("has run since without succeeding, in invocation %s", latest.invocation);
    }
}

static bool refuse_with_choices(const Invocation *invocation, const char *reason, const char *what_changed_does,
                                const char *flags, GError **error)
{
    return fail(error, ERROR_REFUSED,
                "cannot resume %s as it is: %s\n"
                "  %s: databricks-run resume %s --changed%s\n"
                "  To run only what is left: databricks-run resume %s --only-remaining%s",
                invocation->id, reason, what_changed_does, invocation->id, flags, invocation->id, flags);
}

// A resume is of the same work: the same notebooks, with the same parameters.
static bool check_same_steps(const Invocation *invocation, const Plan *plan, GError **error)
{
    g_autoptr(GHashTable) earlier = invocation_attempts_by_id(invocation);
    FOR_EACH (const Step, step, plan->steps) {
        const Attempt *attempt = g_hash_table_lookup(earlier, step->id);
        if (attempt && !streq(step_identity(attempt->step), step_identity(step)))
            return fail(error, ERROR_USAGE, "invocation %s ran %s, but its environment now points to %s",
                        invocation->id, attempt->step->path, step->path);
        if (attempt && !digest_matches(attempt->step->parameters_digest, step->parameters_digest))
            return fail(error, ERROR_USAGE, "the parameters of %s have changed since invocation %s. " KEEPS_PARAMETERS,
                        step->id, invocation->id);
    }
    return true;
}

// A step that had yet to succeed must not vanish unseen.
static bool check_dropped_steps(const Execution *execution, const ReuseOptions *options, Plan *plan, GError **error)
{
    const Invocation *invocation = execution->invocation;
    g_autoptr(GHashTable) planned = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Step, step, plan->steps)
        g_hash_table_add(planned, step->id);
    g_autoptr(GPtrArray) dropped = g_ptr_array_new();
    FOR_EACH (const Attempt, attempt, invocation->attempts) {
        if (g_hash_table_contains(planned, attempt->step->id) || status_is_success(attempt->outcome.status))
            continue;
        if (status_is_open(attempt->outcome.status))
            return fail(error, ERROR_REFUSED,
                        "%s is still running, and is no longer in the plan. Use `databricks-run attach %s` or "
                        "`databricks-run cancel %s`.",
                        attempt->step->id, invocation->id, invocation->id);
        g_ptr_array_add(dropped, attempt->step->id);
    }
    if (dropped->len == 0)
        return true;
    g_autofree char *names = text_join(dropped, ", ", MOST_NAMED);
    g_autofree char *reason =
        g_strdup_printf("%s had not succeeded, and %s no longer in the plan.", names, dropped->len == 1 ? "is" : "are");
    if (!options->changed && !options->only_remaining)
        return refuse_with_choices(invocation, reason, "To go on, and run again what has changed", options->flags,
                                   error);
    user_tell(execution->context->user, TONE_WARNING, "%s", reason);
    FOR_EACH (const char, id, dropped)
        plan_leave_out(plan, id, "it had not succeeded, and is no longer in the plan");
    return true;
}

// In a declared job, a task such as a clean-up runs after a failure too. It is meant to run again when that is
// repaired. One that was excluded has done nothing that could be done twice.
static bool follows_a_rerun(const Step *step, const Attempt *own, const Judgement *judgement)
{
    if (own->outcome.status == STATUS_EXCLUDED)
        return true;
    return step->declaration && judgement->reason == REUSE_NEED_WILL_RUN && judgement->need->index != NOT_SELECTED;
}

// Running a success again takes --changed, and what is still running can't be run again at all.
static bool check_own_attempts(const Execution *execution, const ReuseOptions *options, const Plan *plan,
                               const Judgement *judgements, GError **error)
{
    const Invocation *invocation = execution->invocation;
    g_autoptr(GHashTable) own_attempts = invocation_attempts_by_id(invocation);
    FOR_EACH (const Step, step, plan->steps) {
        const Attempt *own = g_hash_table_lookup(own_attempts, step->id);
        const Judgement *judgement = &judgements[step->index];
        if (!own || judgement->reason == REUSE_STANDS)
            continue;
        g_autofree char *why = explain(execution, step, judgement);
        if (attempt_is_under_way(own))
            return fail(error, ERROR_REFUSED,
                        "the run of %s is still going, but it %s.\n"
                        "  To stop it first: databricks-run cancel %s\n"
                        "  To let it count, and run only what is left: databricks-run resume %s --only-remaining%s",
                        step->id, why, invocation->id, invocation->id, options->flags);
        if (status_is_success(own->outcome.status) && !options->changed && !follows_a_rerun(step, own, judgement)) {
            g_autofree char *reason = g_strdup_printf("%s %s, so its success no longer stands.", step->id, why);
            return refuse_with_choices(invocation, reason, "To run it again, with what follows from it", options->flags,
                                       error);
        }
    }
    return true;
}

// By step: the Success that stands for it, or NULL.
static GPtrArray *find_successes(const Execution *execution, const Plan *plan, const Judgement *judgements)
{
    GPtrArray *successes = g_ptr_array_new_full(plan->steps->len, g_free);
    g_ptr_array_set_size(successes, (int)plan->steps->len);
    g_autoptr(GHashTable) own_attempts = invocation_attempts_by_id(execution->invocation);
    FOR_EACH (const Step, step, plan->steps) {
        if (judgements[step->index].reason != REUSE_STANDS)
            continue;
        g_auto(PastAttempt) latest = index_latest_attempt(execution->history->index, execution->invocation, step);
        const Attempt *own = g_hash_table_lookup(own_attempts, step->id);
        if (judgements[step->index].is_own)
            latest.run = (Success){own->outcome, own->number, own->run_id, own->url};
        // One that was ruled out keeps its run, since a repair of that run finds it so.
        if (judgements[step->index].is_excluded && latest.run.outcome.status != STATUS_EXCLUDED)
            latest.run = (Success){.outcome.status = STATUS_EXCLUDED};
        successes->pdata[step->index] = g_memdup2(&latest.run, sizeof(Success));
    }
    return successes;
}

// Of the steps of one round that are to run (Step), adds to `must_run` the setters whose task values they need and
// can't get. Running a success again takes --changed.
static bool add_lost_setters(const Execution *execution, const ReuseOptions *options, const Plan *plan,
                             const GPtrArray *steps, GHashTable *must_run, GError **error)
{
    g_autoptr(GPtrArray) setters = task_values_missing_setters(steps);
    if (setters->len == 0)
        return true;
    g_autoptr(GError) cause = NULL;
    if (task_values_are_kept(execution, plan, steps, &cause))
        return true;
    if (!error_is(cause, ERROR_NOT_FOUND))
        return fail_with(error, &cause);
    const char *id = execution->invocation->id;
    if (!options->changed && invocation_has_plan(execution->invocation))
        return fail(error, ERROR_REFUSED,
                    "cannot resume %s as it is: the %s of %s are gone, because %s.\n"
                    "  To run it again, with what follows from it: databricks-run resume %s --changed%s",
                    id, plan->is_declared ? "outcome and task values" : "task values",
                    ((const Step *)setters->pdata[0])->id, cause->message, id, options->flags);
    FOR_EACH (Step, setter, setters)
        g_hash_table_add(must_run, setter);
    return true;
}

static bool find_lost_setters(const Execution *execution, const ReuseOptions *options, const Plan *plan,
                              const Judgement *judgements, GHashTable *must_run, GError **error)
{
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    FOR_EACH (Step, step, plan->steps) {
        if (judgements[step->index].reason != REUSE_STANDS)
            g_ptr_array_add(steps, step);
        const Step *next = step->index + 1 < plan->steps->len ? plan->steps->pdata[step->index + 1] : NULL;
        if (next && next->round == step->round)
            continue;
        if (!add_lost_setters(execution, options, plan, steps, must_run, error))
            return false;
        g_ptr_array_set_size(steps, 0);
    }
    return true;
}

// A setter that has to run again takes along what follows from it, and that may need the values of yet another.
static Judgement *judge_plan(const Execution *execution, const ReuseOptions *options, const Plan *plan,
                             const Sources *sources, GError **error)
{
    g_autoptr(GHashTable) must_run = g_hash_table_new(NULL, NULL);
    ReuseQuestion question = {
        plan, sources, execution->history->index, execution->invocation, options->only_remaining, must_run};
    for (;;) {
        g_autofree Judgement *judgements = reuse_judge(&question);
        if (!check_own_attempts(execution, options, plan, judgements, error))
            return NULL;
        guint count = g_hash_table_size(must_run);
        if (plan_is_one_run(plan) && !find_lost_setters(execution, options, plan, judgements, must_run, error))
            return NULL;
        if (g_hash_table_size(must_run) == count)
            return g_steal_pointer(&judgements);
    }
}

// Learns what has become of the runs that the invocation's last command left behind.
static bool catch_up(Execution *execution, GError **error)
{
    bool ok = runs_look_up(execution, error);
    index_add(execution->history->index, execution->invocation, false);
    execution->has_run = false; // looking starts nothing, so a refusal can still be exit 2 or 3
    return ok;
}

// A resume that has nothing to run must not turn a failure into a success, or pass off an old success as today's.
static bool check_work_is_left(const Invocation *invocation, const ReuseOptions *options, GError **error)
{
    if (invocation_has_succeeded(invocation))
        return fail(error, ERROR_USAGE, HAS_SUCCEEDED, invocation->id);
    bool all_have_succeeded = invocation_count(invocation, status_is_success) == invocation->attempts->len;
    if (!invocation->run_error || !all_have_succeeded || options->only_remaining)
        return true;
    return fail(error, ERROR_REFUSED,
                "cannot resume %s as it is: no notebook is left to run, but %s\n"
                "  To run them again, repeat its command without resuming.\n"
                "  To count it as a success: databricks-run resume %s --only-remaining",
                invocation->id, invocation->run_error, invocation->id);
}

// Otherwise it would seem that --changed had found a change.
static void remark_on_unseen_code(Plan *plan, const Judgement *judgements)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    FOR_EACH (const Step, step, plan->steps)
        if (judgements[step->index].reason == REUSE_CODE_UNSEEN)
            g_ptr_array_add(ids, step->id);
    g_autofree char *names = text_join(ids, ", ", MOST_NAMED);
    if (ids->len > 0)
        g_ptr_array_add(plan->remarks, g_strdup_printf("--changed runs %s, since we can't see all of the code and "
                                                       "inputs, as with a wheel, a computed notebook name, or a secret "
                                                       "that was passed on another machine",
                                                       names));
}

// NULL after an error.
static GPtrArray *choose_reused(Execution *execution, const ReuseOptions *options, Plan *plan, const Sources *sources,
                                GError **error)
{
    const Invocation *invocation = execution->invocation;
    if (!left_running_look_up_all(execution, error))
        return NULL;
    if (invocation_has_plan(invocation)) {
        if (!check_same_steps(invocation, plan, error) || !catch_up(execution, error))
            return NULL;
        if (!check_work_is_left(invocation, options, error) || !check_dropped_steps(execution, options, plan, error))
            return NULL;
    }
    g_autofree Judgement *judgements = judge_plan(execution, options, plan, sources, error);
    if (!judgements)
        return NULL;
    remark_on_unseen_code(plan, judgements);
    return find_successes(execution, plan, judgements);
}

bool compare_with_history(Execution *execution, const ReuseOptions *options, Plan *plan, const Sources *sources,
                          GError **error)
{
    Invocation *invocation = execution->invocation;
    g_autoptr(Plan) taken = plan;
    // Successes are reused by a resume that has a plan, and if the original command had --changed.
    bool may_reuse = invocation_has_plan(invocation) || command_has_changed_flag(invocation, options);
    g_autoptr(GPtrArray) reused = NULL;
    if (may_reuse) {
        reused = choose_reused(execution, options, plan, sources, error);
        if (!reused)
            return false;
    }
    invocation_set_plan(invocation, g_steal_pointer(&taken), reused ? (const Success *const *)reused->pdata : NULL);
    if (execution->history)
        FOR_EACH (Attempt, attempt, invocation->attempts)
            attempt->expected = index_expected_duration(execution->history->index, invocation, attempt->step);
    return true;
}
