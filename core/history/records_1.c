// Reads the lines of a journal in format 1. That format repeats an attempt's whole state on each change, and has no
// submissions: attempts that were sent together share a token. It orders by times that it kept from going back, so
// those serve as sequence numbers.
#include "base/text.h"
#include "history/records.h"

static bool apply_begin(const cJSON *begin, Invocation *invocation)
{
    text_assign(&invocation->host, json_text(begin, "place"));
    invocation->began = record_read_moment(begin, "started_at") + record_read_moment(begin, "lead");
    // Format 1 set `defers` when an earlier invocation might still be running. A plan clears it.
    invocation->was_duplicate = json_true(begin, "defers");
    return record_read_begin(begin, invocation) && invocation->host;
}

// A plan repeats the attempts that a resumption carries over. Only the reused ones are news.
static bool apply_plan(const cJSON *json, Invocation *invocation)
{
    g_autoptr(Plan) plan = plan_new();
    g_autoptr(GPtrArray) reused = g_ptr_array_new_with_free_func(g_free);
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(json, "tasks")) {
        Success success = success_from_json(entry);
        success.number = CLAMP(json_int(entry, "attempts"), 0, G_MAXINT);
        g_ptr_array_add(reused, json_is(entry, "status", "reused") ? g_memdup2(&success, sizeof success) : NULL);

        Step *step = plan_add(plan, json_text(entry, "name"), true);
        step->path = g_strdup(json_text(entry, "path"));
        step->parameters_digest = g_strdup(json_text(entry, "parameters"));
        if (!step->id || !step->path || !step->parameters_digest || !record_read_needs(entry, plan, step))
            return false;
        step->task_key = task_key_for(step->id);
    }
    record_read_left_out(json_get(json, "left_out"), plan);
    invocation_set_plan(invocation, g_steal_pointer(&plan), (const Success *const *)reused->pdata);
    invocation->planned = record_read_moment(json, "at");
    json_assign(&invocation->compute, json_get(json, "compute"));
    return invocation_has_plan(invocation);
}

// `submission` is the one that an earlier entry of the same line began, or NULL.
static Submission *begin_attempt(const cJSON *entry, const Step *step, Submission *submission, Invocation *invocation)
{
    const char *token = json_text(entry, "token");
    if (!submission || !streq(submission->token, token)) {
        Millis submitted_at = record_read_moment(entry, "submitted_at");
        submission = submission_new(token, submitted_at, submitted_at);
        submission->jobs = 1;
        invocation_add_submission(invocation, submission);
    }
    Inputs inputs = {
        .parameters = g_strdup(step->parameters_digest),
        .source = g_strdup(json_text(entry, "ran_source")),
        .files = g_strdup(json_text(entry, "ran_files")),
    };
    invocation_submit(invocation, submission, step, inputs);
    return submission;
}

static bool update_attempt(const cJSON *entry, Attempt *attempt)
{
    Outcome outcome;
    if (!outcome_from_json(entry, &outcome))
        return false;
    Submission *submission = (Submission *)attempt->submission;
    if (submission->run_id != json_int(entry, "run_id") || !streq(submission->url, json_text(entry, "url")))
        submission_set_run(submission, json_int(entry, "run_id"), json_text(entry, "url"));
    // Format 1 kept the token of an attempt that had ended only if its run was never found.
    submission->is_missing = !status_is_open(outcome.status) && json_text(entry, "token");
    record_read_output(entry, &attempt->output);
    bool is_sound = attempt_update(attempt, &outcome, record_read_moment(entry, "finished_at"));
    attempt->number = CLAMP(json_int(entry, "attempts"), 0, G_MAXINT);
    return is_sound;
}

static bool apply_attempts(const cJSON *entries, Invocation *invocation)
{
    Submission *begun = NULL;
    const cJSON *entry;
    cJSON_ArrayForEach (entry, entries) {
        const Attempt *latest = record_find_attempt(invocation, json_get(entry, "task"));
        if (!latest)
            return false;
        bool is_new = !latest->submission || latest->submission->sequence != record_read_moment(entry, "submitted_at");
        if (is_new)
            begun = begin_attempt(entry, latest->step, begun, invocation);
        if (!update_attempt(entry, invocation->attempts->pdata[latest->step->index]))
            return false;
    }
    return entries && entries->child;
}

bool record_1_apply(const cJSON *record, Invocation *invocation)
{
    if (!invocation->id)
        return apply_begin(json_get(record, "begin"), invocation);
    if (json_get(record, "plan"))
        return apply_plan(json_get(record, "plan"), invocation);
    if (json_get(record, "end"))
        return record_read_end(json_get(record, "end"), invocation);
    return apply_attempts(json_get(record, "attempts"), invocation);
}
