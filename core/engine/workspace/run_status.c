#include "engine/workspace/run_status.h"

#include "api/runs.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "engine/workspace/repair.h"
#include "engine/workspace/tags.h"

#define LONGEST_RUN (1000 * HOUR)

// In this file `document` is the run's, and `task` is the part of it about one step; that may be NULL.

RunStatus run_status_new(const cJSON *document, const Submission *submission)
{
    RunStatus status = {document, run_latest_tasks(document), g_hash_table_new(g_str_hash, g_str_equal),
                        g_hash_table_new(g_str_hash, g_str_equal)};
    cJSON *task;
    cJSON_ArrayForEach (task, json_get(document, "tasks")) {
        if (repair_predates(submission->repair, task))
            continue;
        char *key = (char *)json_text_or(task, "task_key", "");
        if (json_int(task, "attempt_number") >= json_int(g_hash_table_lookup(status.own, key), "attempt_number")) {
            g_hash_table_insert(status.own, key, task);
            g_hash_table_insert(status.latest, key, task);
        }
        int tries = GPOINTER_TO_INT(g_hash_table_lookup(status.tries, key));
        g_hash_table_insert(status.tries, key, GINT_TO_POINTER(tries + 1));
    }
    return status;
}

void run_status_clear(RunStatus *status)
{
    g_hash_table_unref(status->latest);
    g_hash_table_unref(status->own);
    g_hash_table_unref(status->tries);
}

static Status status_of(const cJSON *judged, Status if_cancelled)
{
    const char *state = run_state(judged);
    if (run_succeeded(judged))
        return STATUS_SUCCEEDED;
    if (streq(state, "TIMEDOUT"))
        return STATUS_TIMED_OUT;
    if (streq(state, "CANCELED"))
        return if_cancelled;
    return STATUS_FAILED;
}

// By the workspace's clock where it gives both times, else by ours.
static void take_duration(const Run *run, Outcome *outcome, const cJSON *judged)
{
    Millis end = json_int(judged, "end_time");
    if (!outcome->started_at || end < outcome->started_at)
        end = clock_epoch();
    if (!outcome->started_at)
        outcome->started_at = run->submission->submitted_at;
    outcome->duration = CLAMP(end - outcome->started_at, 0, LONGEST_RUN);
}

static void explain_failure(Output *output, const cJSON *judged, const cJSON *task)
{
    const char *state = run_state(judged);
    const char *message = run_message(task) ? run_message(task) : run_message(judged);
    g_free(output->error);
    if (!message)
        output->error = g_strdup_printf("the run ended as %s", state);
    else if (text_in(state, "FAILED CANCELED"))
        output->error = g_strdup(message);
    else
        output->error = g_strdup_printf("the run ended as %s: %s", state, message);
    text_assign(&output->hint, run_hint(judged, message));
}

// `judged` is the document that decides: the task's or, where that says less, the run's.
static void end_step(const Run *run, Observation *seen, const cJSON *judged, const cJSON *task, bool was_overdue)
{
    bool timed_out = was_overdue || run->stop == STATUS_TIMED_OUT;
    seen->outcome.status = status_of(judged, timed_out ? STATUS_TIMED_OUT : STATUS_CANCELED);
    take_duration(run, &seen->outcome, judged);
    if (seen->outcome.status == STATUS_TIMED_OUT) {
        text_assign(&seen->output.error, "it did not end within its timeout");
        text_assign(&seen->output.hint, run->submission->is_declared
                                            ? "Allow more time with --timeout, or the task's `timeout_seconds`."
                                            : "Allow more time with --timeout, or `timeout` in the overlay.");
    } else if (seen->outcome.status != STATUS_SUCCEEDED) {
        explain_failure(&seen->output, judged, task);
    }
}

static void note_progress(Observation *seen, const cJSON *timed, const cJSON *task)
{
    if (timed && !text_in(run_state(timed), "BLOCKED WAITING"))
        seen->outcome.started_at = CLAMP(json_int(timed, "start_time"), 0, LAST_MOMENT);
    bool is_waiting = task && text_in(run_state(task), "PENDING QUEUED");
    text_assign(&seen->waiting, is_waiting ? run_message(task) : NULL);
}

// Which of the two says how a step ended that had a run to itself.
static bool task_decides(const Run *run, const cJSON *document, const cJSON *task)
{
    if (!run_has_ended(task))
        return false;
    // A success needs the run's success too, unless our cancel came between the two endings.
    if (run_succeeded(task))
        return run->stop == STATUS_CANCELED || run->stop == STATUS_TIMED_OUT;
    // To its run, a task that timed out or was cancelled has just failed.
    return run_succeeded(document) ||
           (text_in(run_state(task), "TIMEDOUT CANCELED") && streq(run_state(document), "FAILED"));
}

static void read_only_step(const Run *run, Observation *seen, const cJSON *document, const cJSON *task)
{
    note_progress(seen, document, task);
    if (run_has_ended(document))
        end_step(run, seen, task_decides(run, document, task) ? task : document, task, false);
}

// A task that is cancelled while it waits ends as one does that is cancelled while it runs.
static bool was_cancelled_before_its_start(const RunStatus *status, const cJSON *task, const Withdrawal *withdrawal)
{
    if (!streq(run_state(task), "CANCELED") || json_int(task, "execution_duration") > 0)
        return false;
    if (withdrawal_found_overdue(withdrawal, task))
        return false;
    const cJSON *dependency;
    cJSON_ArrayForEach (dependency, json_get(task, "depends_on")) {
        const cJSON *other = g_hash_table_lookup(status->latest, json_text_or(dependency, "task_key", ""));
        if (!run_succeeded(other) || json_int(other, "end_time") > json_int(task, "end_time"))
            return true;
    }
    return withdrawal_covers(withdrawal, json_text_or(task, "task_key", ""));
}

static bool was_passed_over(const RunStatus *status, const cJSON *task, const Withdrawal *withdrawal)
{
    if (streq(run_state(status->document), "SKIPPED")) // then that is the reason to give for each step
        return false;
    return text_in(run_state(task), "BLOCKED SKIPPED UPSTREAM_FAILED UPSTREAM_CANCELED") ||
           was_cancelled_before_its_start(status, task, withdrawal);
}

// While the run goes on, a failure may be followed by a retry, and a retry by the tasks that were passed over.
static bool is_final_in_active_run(const Attempt *attempt, const Observation *seen, const cJSON *task)
{
    if (text_in(run_state(task), "FAILED TIMEDOUT"))
        return seen->outcome.retries >= attempt->engine_retries;
    return run_succeeded(task) || streq(run_state(task), "CANCELED");
}

static void read_one_of_many(const Run *run, const Attempt *attempt, const RunStatus *status, const cJSON *task,
                             const Withdrawal *withdrawal)
{
    Observation *seen = &run->steps[attempt->position];
    const cJSON *document = status->document;
    note_progress(seen, task, task);
    bool is_passed_over = was_passed_over(status, task, withdrawal);
    if (!run_has_ended(document) && (is_passed_over || !is_final_in_active_run(attempt, seen, task)))
        return;
    if (!run_has_ended(task) && run_succeeded(document)) {
        seen->outcome.status = STATUS_UNKNOWN;
        text_assign(&seen->output.error, "its run has succeeded, but does not say how this notebook ended");
    } else if (is_passed_over) {
        seen->outcome = (Outcome){.status = STATUS_SKIPPED};
    } else {
        end_step(run, seen, run_has_ended(task) ? task : document, task, withdrawal_found_overdue(withdrawal, task));
    }
}

// Only a declared job can mean for a task not to run. A folder's notebook that is ruled out has not done its work.
static bool is_ruled_out(const Run *run, const cJSON *run_or_task)
{
    return run->submission->is_declared && text_in(run_state(run_or_task), "EXCLUDED DISABLED");
}

// The time for which a whole run was queued is that of the tasks that it starts with.
static TaskRun read_task_run(const Run *run, const cJSON *document, const cJSON *task)
{
    TaskRun read = task_run_of(task);
    bool starts_the_run = !json_get(task, "depends_on") && run->submission->kind != SUBMISSION_REPAIR;
    if (starts_the_run && read.id)
        read.queued = MAX(read.queued, task_run_of(document).queued);
    return read;
}

void run_status_read(Run *run, const RunStatus *status, const Withdrawal *withdrawal, gint64 *task_run_ids)
{
    const GPtrArray *attempts = run->submission->attempts;
    bool is_alone = attempts->len == 1 && g_hash_table_size(status->latest) <= 1;
    FOR_EACH (const Attempt, attempt, attempts) {
        Observation *seen = &run->steps[attempt->position];
        if (seen->outcome.status != STATUS_SUBMITTED)
            continue;
        const char *key = attempt->step->task_key;
        const cJSON *task = g_hash_table_lookup(status->own, key);
        seen->outcome.retries = MAX(GPOINTER_TO_INT(g_hash_table_lookup(status->tries, key)) - 1, 0);
        if (is_ruled_out(run, task))
            seen->outcome = (Outcome){.status = STATUS_EXCLUDED};
        else if (is_alone)
            read_only_step(run, seen, status->document, task);
        else
            read_one_of_many(run, attempt, status, task, withdrawal);
        if (seen->outcome.status == STATUS_SUCCEEDED || status_is_failure(seen->outcome.status))
            seen->outcome.task = read_task_run(run, status->document, task);
        if (seen->outcome.status == STATUS_SUCCEEDED || seen->outcome.status == STATUS_FAILED)
            task_run_ids[attempt->position] = json_int(task, "run_id");
    }
}

GError *run_status_unexplained_failure(const Run *run, const RunStatus *status)
{
    const cJSON *document = status->document;
    if (run_succeeded(document) || is_ruled_out(run, document) || run->stop)
        return NULL;
    for (guint i = 0; i < run->submission->attempts->len; i++)
        if (status_is_failure(run->steps[i].outcome.status))
            return NULL;
    const char *message = run_message(document);
    return g_error_new(ERROR_DOMAIN, ERROR_FAILED, "run %" G_GINT64_FORMAT " ended as %s%s%s\n%s", run->id,
                       run_state(document), message ? ": " : "", message ? message : "", run->url ? run->url : "");
}

bool run_status_shows_other_settings(const Run *run, const RunStatus *status)
{
    const Submission *submission = run->submission;
    if (submission->kind == SUBMISSION_ONE_TIME)
        return false;
    g_autoptr(GList) tasks = g_hash_table_get_values(status->own);
    if (tasks && task_has_tag(tasks->data))
        return !task_has_tag_of(tasks->data, submission);
    FOR_EACH (const Attempt, attempt, submission->attempts)
        if (task_has_other_parameters(g_hash_table_lookup(status->own, attempt->step->task_key), attempt->step))
            return true;
    return false;
}
