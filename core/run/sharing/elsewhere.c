#include "run/sharing/elsewhere.h"

#include "api/job_runs.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/leases/claims.h"
#include "deploy/object_request.h"
#include "engine/workspace/tags.h"
#include "history/workspace_record.h"

#include <string.h>

#define FOLLOW_EVERY (2 * SECOND)
// A command notices the request within seconds, and then waits for its runs to end.
#define CANCEL_PATIENCE (2 * MINUTE)
// Around the time of a record: how far from it a run can have started that it lacks.
#define UNRECORDED_BEFORE (2 * MINUTE)
#define UNRECORDED_AFTER (2 * RECORD_REWRITTEN_EVERY)

bool elsewhere_fetch(Api *api, const char *root, History *history, guint most, const char *id, GError **error)
{
    g_autoptr(Claims) claims = claims_new(api, root, history->project);
    claims_start_listing(claims);
    g_autoptr(Call) listing = record_start_listing(api, root);
    g_autoptr(GError) cause = NULL;
    if (!claims_list(claims, NULL, &cause) || !claims_read(claims, &cause))
        return error_is(cause, ERROR_DENIED) || fail_with(error, &cause);
    FOR_EACH (const Claim, claim, claims->all)
        if (!claim_is_unattended(claim))
            g_hash_table_add(history->live_elsewhere, g_strdup(claim->id));
    return record_fetch(api, root, listing, history, (RecordChoice){most, id}, error);
}

// Asks each command to cancel once. `asked` has the paths of the requests so far.
static bool ask_to_cancel(Claims *claims, const Claim *claim, GPtrArray *asked, GError **error)
{
    g_autofree char *path = claim_cancel_path(claims, claim->command);
    if (g_ptr_array_find_with_equal_func(asked, path, g_str_equal, NULL))
        return true;
    g_ptr_array_add(asked, g_strdup(path));
    g_auto(ObjectRequest) request = {0};
    return object_upload_text(&request, claims->api, path, "Someone has asked this command to cancel.\n", 0, error) &&
           object_request_finish(&request, "write", path, error);
}

// `asked` is NULL unless the commands are to cancel. One that is only paused then loses its claim, and so can't go on.
static bool look_for_commands(Claims *claims, const char *id, GPtrArray *asked, bool *is_there, GError **error)
{
    if (!claims_list(claims, NULL, error) || !claims_read(claims, error))
        return false;
    *is_there = false;
    FOR_EACH (const Claim, claim, claims->all) {
        if (!streq(claim->id, id) || claim->state == CLAIM_LEFT)
            continue;
        bool has_expired = claim->state == CLAIM_EXPIRED;
        *is_there |= !has_expired || asked;
        if (asked && !(has_expired ? claims_remove(claims, claim, error) : ask_to_cancel(claims, claim, asked, error)))
            return false;
    }
    return true;
}

static void withdraw_requests(Api *api, const GPtrArray *asked)
{
    FOR_EACH (const char, path, asked) {
        g_auto(ObjectRequest) request = {0};
        object_delete(&request, api, path);
        call_wait(request.call, NULL);
    }
}

bool elsewhere_wait(Api *api, const Invocation *invocation, History *history, bool cancel, void (*glance)(void *data),
                    void *data, GError **error)
{
    const char *root = invocation->shared_folder, *id = invocation->id;
    g_autoptr(Claims) claims = claims_new(api, root, history->project);
    g_autoptr(GPtrArray) asked = g_ptr_array_new_with_free_func(g_free);
    Millis deadline = cancel ? clock_now() + CANCEL_PATIENCE : NEVER;
    for (;;) {
        bool is_there;
        if (!look_for_commands(claims, id, cancel ? asked : NULL, &is_there, error))
            return false;
        g_autoptr(Call) listing = record_start_listing(api, root);
        if (!record_fetch(api, root, listing, history, (RecordChoice){.id = id}, error))
            return false;
        if (!is_there)
            break;
        if (clock_now() > deadline)
            return fail(error, ERROR_CONFLICT, "its command does not stop");
        glance(data);
        if (!loop_sleep(api->loop, cancel ? CLAIM_LOOK_EVERY : FOLLOW_EVERY, error))
            return false;
    }
    g_hash_table_remove(history->live_elsewhere, id);
    withdraw_requests(api, asked);
    return true;
}

// A run takes its place in the history by when it started: after all that is on record, and before what has run since.
static Sequence sequence_of_start(const Invocation *invocation, Millis started_at)
{
    Sequence highest = invocation->planned;
    FOR_EACH (const Submission, submission, invocation->submissions)
        highest = MAX(highest, submission->sequence);
    FOR_EACH (const Attempt, attempt, invocation->attempts)
        highest = MAX(highest, attempt->ended);
    return MAX(highest + 1, started_at);
}

// What went into the attempts is not known, beyond their parameters.
static bool add_run(Execution *execution, const cJSON *run, GError **error)
{
    Invocation *invocation = execution->invocation;
    g_autoptr(cJSON) tasks = run_all_tasks(execution->engine->api, run, error);
    if (!tasks)
        return false;
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *task;
    cJSON_ArrayForEach (task, tasks)
        g_hash_table_add(keys, (char *)json_text_or(task, "task_key", ""));
    g_autoptr(GPtrArray) left = invocation_steps_to_run(invocation);
    Submission *submission = NULL;
    FOR_EACH (const Step, step, left) {
        if (!g_hash_table_remove(keys, step->task_key))
            continue;
        if (!submission) {
            Millis started_at = record_read_moment(run, "start_time");
            submission = submission_new(NULL, sequence_of_start(invocation, started_at), started_at);
            invocation_add_submission(invocation, submission);
        }
        invocation_submit(invocation, submission, step, (Inputs){.parameters = g_strdup(step->parameters_digest)});
    }
    if (!submission)
        return true;
    submission_set_run(submission, json_int(run, "run_id"), json_text(run, "run_page_url"));
    g_autoptr(GPtrArray) no_attempts = g_ptr_array_new();
    return journal_write(execution->journal, record_of_submission(submission), error) &&
           journal_write(execution->journal, record_of_news(invocation, submission, no_attempts), error);
}

static bool collect_runs(const Execution *execution, const RunFilter *filter, GPtrArray *runs, GError **error)
{
    g_autoptr(Pager) listing = runs_list(execution->engine->api, filter);
    for (;;) {
        cJSON *run;
        if (!pager_next(listing, &run, error))
            return false;
        if (!run)
            return true;
        if (strstr(json_text_or(run, "run_name", ""), execution->invocation->id))
            g_ptr_array_add(runs, cJSON_Duplicate(run, true));
    }
}

static int compare_starts(const void *a, const void *b)
{
    gint64 first = json_int(*(cJSON *const *)a, "start_time"), second = json_int(*(cJSON *const *)b, "start_time");
    return (first > second) - (first < second);
}

bool elsewhere_add_unrecorded_runs(Execution *execution, GError **error)
{
    const Invocation *invocation = execution->invocation;
    if (!invocation_may_lack_runs(invocation))
        return true;
    // The active runs come first, since a run can only move from those to the completed ones.
    RunFilter active = {.type = "SUBMIT_RUN", .with_tasks = true, .active = true};
    RunFilter completed = {.type = "SUBMIT_RUN", .with_tasks = true, .completed = true};
    completed.since = invocation->recorded_at - UNRECORDED_BEFORE;
    completed.until = invocation->recorded_at + UNRECORDED_AFTER;
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    if (!collect_runs(execution, &active, runs, error) || !collect_runs(execution, &completed, runs, error)) {
        g_prefix_error(error, "cannot tell which runs %s has started: ", invocation->id);
        return false;
    }
    g_ptr_array_sort(runs, compare_starts);
    FOR_EACH (const cJSON, run, runs)
        if (!run_belongs_to(run, invocation) && !add_run(execution, run, error))
            return false;
    return true;
}
