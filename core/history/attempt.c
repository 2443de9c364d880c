#include "history/attempt.h"

#include "base/each.h"
#include "base/text.h"

// No run lasts this long. What is read from disk is kept below it, so that sums can't overflow.
#define LONGEST_DURATION (100000 * HOUR)

void output_clear(Output *output)
{
    g_free(output->result);
    g_free(output->error);
    g_free(output->trace);
    g_free(output->hint);
    g_free(output->printed);
    cJSON_Delete(output->printout);
    *output = (Output){0};
}

Attempt *attempt_new(const Step *step)
{
    Attempt *attempt = g_new(Attempt, 1);
    *attempt = (Attempt){.step = step, .outcome.status = STATUS_PLANNED};
    return attempt;
}

void attempt_free(Attempt *attempt)
{
    inputs_clear(&attempt->inputs);
    output_clear(&attempt->output);
    g_free(attempt->url);
    g_free(attempt->waiting);
    g_free(attempt);
}

//   planned --> submitted <--> unknown
//      |            \           /
//      |      succeeded, failed, timed_out, canceled, skipped or excluded
//      +--> reused, skipped or excluded
static bool may_become(Status from, Status to)
{
    if (from == to)
        return true;
    if (from == STATUS_PLANNED)
        return to == STATUS_SUBMITTED || to == STATUS_REUSED || to == STATUS_SKIPPED || to == STATUS_EXCLUDED;
    return status_is_open(from) && to != STATUS_PLANNED && to != STATUS_REUSED;
}

bool attempt_update(Attempt *attempt, const Outcome *outcome, Sequence now)
{
    if (!may_become(attempt->outcome.status, outcome->status))
        return false;
    if (status_is_open(attempt->outcome.status) && !status_is_open(outcome->status)) {
        attempt->ended = now;
        // Each of the engine's retries counts as a try, and one that never started does not.
        bool never_started = outcome->status == STATUS_SKIPPED || outcome->status == STATUS_EXCLUDED;
        attempt->number += never_started ? -1 : outcome->retries;
    }
    attempt->outcome = *outcome;
    return true;
}

bool attempt_set_status(Attempt *attempt, Status status, Sequence now)
{
    Outcome outcome = attempt->outcome;
    outcome.status = status;
    return attempt_update(attempt, &outcome, now);
}

bool attempt_may_have_run(const Attempt *attempt)
{
    Status status = attempt->outcome.status;
    if (!attempt->submission || status == STATUS_SKIPPED)
        return false;
    return status_is_open(status) || attempt->run_id || attempt->url;
}

static void set_unless_zero(cJSON *json, const char *key, gint64 number)
{
    if (number)
        json_set_int(json, key, number);
}

cJSON *attempt_to_json(const Attempt *attempt)
{
    cJSON *json = cJSON_CreateObject();
    json_set_text(json, "status", status_name(attempt->outcome.status));
    set_unless_zero(json, "number", attempt->number);
    set_unless_zero(json, "run_id", attempt->run_id);
    json_set_text(json, "url", attempt->url);
    set_unless_zero(json, "started_at", attempt->outcome.started_at);
    set_unless_zero(json, "duration", attempt->outcome.duration);
    set_unless_zero(json, "retries", attempt->outcome.retries);
    set_unless_zero(json, "ended", attempt->ended);
    if (attempt->outcome.code_verified)
        json_set_bool(json, "code_verified", true);
    json_set(json, "task", task_run_to_json(&attempt->outcome.task));
    return json;
}

bool outcome_from_json(const cJSON *json, Outcome *outcome)
{
    outcome->started_at = CLAMP(json_int(json, "started_at"), 0, LAST_MOMENT);
    outcome->duration = CLAMP(json_int(json, "duration"), 0, LONGEST_DURATION);
    outcome->retries = (int)CLAMP(json_int(json, "retries"), 0, G_MAXINT16);
    outcome->code_verified = json_true(json, "code_verified");
    outcome->task = task_run_from_json(json_get(json, "task"));
    return status_from_name(json_text(json, "status"), &outcome->status);
}

Submission *submission_new(const char *token, Sequence sequence, Millis submitted_at)
{
    Submission *submission = g_new(Submission, 1);
    *submission = (Submission){
        .token = token ? g_strdup(token) : g_uuid_string_random(),
        .attempts = g_ptr_array_new(),
        .sequence = sequence,
        .submitted_at = submitted_at,
    };
    return submission;
}

void submission_free(Submission *submission)
{
    g_ptr_array_unref(submission->attempts);
    cJSON_Delete(submission->repair);
    g_free(submission->token);
    g_free(submission->url);
    g_free(submission);
}

void submission_add(Submission *submission, Attempt *attempt, Inputs inputs)
{
    attempt_set_status(attempt, STATUS_SUBMITTED, 0);
    attempt->number++;
    attempt->submission = submission;
    attempt->position = submission->attempts->len;
    attempt->inputs = inputs;
    g_ptr_array_add(submission->attempts, attempt);
}

void submission_set_run(Submission *submission, gint64 run_id, const char *url)
{
    submission->run_id = run_id;
    text_assign(&submission->url, url);
    FOR_EACH (Attempt, attempt, submission->attempts) {
        attempt->run_id = run_id;
        text_assign(&attempt->url, url);
    }
}

bool submission_is_one_try(const Submission *submission)
{
    return submission->attempts->len == 1 && ((const Attempt *)submission->attempts->pdata[0])->engine_retries == 0;
}

bool submission_is_open(const Submission *submission)
{
    FOR_EACH (const Attempt, attempt, submission->attempts)
        if (status_is_open(attempt->outcome.status))
            return true;
    return false;
}

const Step *submission_first_step(const Submission *submission)
{
    return ((const Attempt *)submission->attempts->pdata[0])->step;
}

GPtrArray *submission_steps(const Submission *submission)
{
    GPtrArray *steps = g_ptr_array_new();
    FOR_EACH (const Attempt, attempt, submission->attempts)
        g_ptr_array_add(steps, (Step *)attempt->step);
    return steps;
}
