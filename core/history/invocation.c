#include "history/invocation.h"

#include "base/each.h"
#include "base/text.h"

Invocation *invocation_new(void)
{
    Invocation *invocation = g_new(Invocation, 1);
    *invocation = (Invocation){
        .started_at = clock_epoch(),
        .status = STATUS_SUBMITTED,
        .attempts = g_ptr_array_new(),
        .submissions = g_ptr_array_new_with_free_func((GDestroyNotify)submission_free),
        .all_plans = g_ptr_array_new_with_free_func((GDestroyNotify)plan_free),
        .all_attempts = g_ptr_array_new_with_free_func((GDestroyNotify)attempt_free),
    };
    invocation_set_plan(invocation, plan_new(), NULL);
    return invocation;
}

void invocation_free(Invocation *invocation)
{
    g_free(invocation->id);
    g_free(invocation->env);
    g_free(invocation->profile);
    g_free(invocation->host);
    g_free(invocation->selection);
    g_free(invocation->scope);
    g_free(invocation->job_label);
    g_free(invocation->shared_folder);
    g_free(invocation->configured);
    g_free(invocation->run_error);
    g_free(invocation->error);
    cJSON_Delete(invocation->parameters);
    cJSON_Delete(invocation->command);
    cJSON_Delete(invocation->compute);
    cJSON_Delete(invocation->deploy);
    cJSON_Delete(invocation->deployed);
    cJSON_Delete(invocation->sent_as);
    g_ptr_array_unref(invocation->attempts);
    g_ptr_array_unref(invocation->submissions);
    g_ptr_array_unref(invocation->all_attempts);
    g_ptr_array_unref(invocation->all_plans);
    g_free(invocation);
}

void invocation_swap(Invocation *a, Invocation *b)
{
    Invocation kept = *a;
    *a = *b;
    *b = kept;
}

Success success_from_json(const cJSON *attempt)
{
    Success success = {
        .number = CLAMP(json_int(attempt, "number"), 0, G_MAXINT),
        .run_id = json_int(attempt, "run_id"),
        .url = json_text(attempt, "url"),
    };
    outcome_from_json(attempt, &success.outcome);
    return success;
}

// `previous` is the step's attempt so far, or NULL.
static Attempt *plan_attempt(Invocation *invocation, const Step *step, const Attempt *previous)
{
    Attempt *attempt = attempt_new(step);
    if (previous) {
        attempt->number = previous->number;
        attempt->expected = previous->expected;
    }
    g_ptr_array_add(invocation->all_attempts, attempt);
    return attempt;
}

static void reuse(Attempt *attempt, const Success *success, Attempt *previous)
{
    Outcome outcome = success->outcome;
    if (outcome.status != STATUS_EXCLUDED)
        outcome.status = STATUS_REUSED;
    attempt_update(attempt, &outcome, 0);
    attempt->number = success->number;
    attempt->run_id = success->run_id;
    attempt->url = g_strdup(success->url);
    // If the success is this invocation's own, its result is at hand.
    if (previous && status_is_success(previous->outcome.status) && streq(previous->url, success->url)) {
        attempt->output = previous->output;
        previous->output = (Output){0};
    }
}

bool attempt_is_under_way(const Attempt *attempt)
{
    if (status_is_open(attempt->outcome.status))
        return true;
    return attempt->submission && status_is_success(attempt->outcome.status) && submission_is_open(attempt->submission);
}

void invocation_set_plan(Invocation *invocation, Plan *plan, const Success *const *reused)
{
    g_autoptr(GHashTable) earlier = invocation_attempts_by_id(invocation);
    g_ptr_array_set_size(invocation->attempts, 0);
    FOR_EACH (const Step, step, plan->steps) {
        Attempt *previous = g_hash_table_lookup(earlier, step->id);
        if (previous && attempt_is_under_way(previous)) {
            previous->step = step;
            g_ptr_array_add(invocation->attempts, previous);
            continue;
        }
        Attempt *attempt = plan_attempt(invocation, step, previous);
        if (reused && reused[step->index])
            reuse(attempt, reused[step->index], previous);
        g_ptr_array_add(invocation->attempts, attempt);
    }
    g_ptr_array_add(invocation->all_plans, plan);
    invocation->plan = plan;

    // Once a failed run has been reported, a resumption is judged by what it does itself.
    if (invocation->has_ended && invocation->status == STATUS_FAILED)
        text_assign(&invocation->run_error, NULL);
    invocation->has_ended = false;
    invocation->recorded_at = 0;
    invocation->was_duplicate = false;
    invocation->status = STATUS_SUBMITTED;
    invocation->duration = 0;
    text_assign(&invocation->error, NULL);
}

void invocation_add_submission(Invocation *invocation, Submission *submission)
{
    submission->is_declared = invocation->job_label != NULL;
    g_ptr_array_add(invocation->submissions, submission);
}

Attempt *invocation_submit(Invocation *invocation, Submission *submission, const Step *step, Inputs inputs)
{
    Attempt *attempt = invocation->attempts->pdata[step->index];
    if (attempt->outcome.status != STATUS_PLANNED) {
        attempt = plan_attempt(invocation, step, attempt);
        invocation->attempts->pdata[step->index] = attempt;
    }
    submission_add(submission, attempt, inputs);
    return attempt;
}

void invocation_end(Invocation *invocation, Status status, const char *error)
{
    invocation->has_ended = true;
    invocation->status = status;
    text_assign(&invocation->error, error);
    if (status == STATUS_PLANNED)
        return;
    FOR_EACH (Attempt, attempt, invocation->attempts)
        if (attempt->outcome.status == STATUS_PLANNED)
            attempt_set_status(attempt, STATUS_SKIPPED, 0);
}

bool invocation_is_local(const Invocation *invocation)
{
    return invocation->host && g_str_has_prefix(invocation->host, LOCAL_HOST);
}

bool invocation_has_plan(const Invocation *invocation)
{
    return invocation->attempts->len > 0;
}

bool invocation_has_succeeded(const Invocation *invocation)
{
    bool was_handed_over = invocation->has_ended && invocation->status == STATUS_SUBMITTED;
    if (!was_handed_over)
        return invocation->status == STATUS_SUCCEEDED;
    return !invocation->run_error && invocation_count(invocation, status_is_success) == invocation->attempts->len;
}

bool invocation_may_lack_runs(const Invocation *invocation)
{
    return invocation->recorded_at && !invocation->has_ended;
}

GHashTable *invocation_attempts_by_id(const Invocation *invocation)
{
    GHashTable *by_id = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Attempt, attempt, invocation->attempts)
        g_hash_table_insert(by_id, attempt->step->id, attempt);
    return by_id;
}

guint invocation_count(const Invocation *invocation, bool (*counts)(Status status))
{
    guint count = 0;
    FOR_EACH (const Attempt, attempt, invocation->attempts)
        count += counts(attempt->outcome.status);
    return count;
}

GPtrArray *invocation_steps_to_run(const Invocation *invocation)
{
    GPtrArray *steps = g_ptr_array_new();
    FOR_EACH (const Attempt, attempt, invocation->attempts)
        if (!status_is_success(attempt->outcome.status))
            g_ptr_array_add(steps, (Step *)attempt->step);
    return steps;
}

GPtrArray *invocation_open_submissions(const Invocation *invocation)
{
    GPtrArray *open = g_ptr_array_new();
    FOR_EACH (Submission, submission, invocation->submissions)
        if (submission_is_open(submission))
            g_ptr_array_add(open, submission);
    return open;
}
