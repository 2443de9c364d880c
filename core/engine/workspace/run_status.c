#include "engine/workspace/run_status.h"

#include "api/runs.h"
#include "base/error.h"
#include "base/text.h"

#define LONGEST_DURATION (1000 * HOUR)

// In this file `status` is the run's document, and `task` is the part of it about one step; that may be NULL.

static Status status_of(const Run *run, const cJSON *judged)
{
    const char *state = run_state(judged);
    if (run_succeeded(judged))
        return STATUS_SUCCEEDED;
    if (streq(state, "TIMEDOUT"))
        return STATUS_TIMED_OUT;
    if (streq(state, "CANCELED"))
        return run->stop ? run->stop : STATUS_CANCELED;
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
    outcome->duration = CLAMP(end - outcome->started_at, 0, LONGEST_DURATION);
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
static void end_step(const Run *run, Observation *seen, const cJSON *judged, const cJSON *task)
{
    seen->outcome.status = status_of(run, judged);
    take_duration(run, &seen->outcome, judged);
    if (seen->outcome.status == STATUS_TIMED_OUT) {
        text_assign(&seen->output.error, "it did not end within its timeout");
        text_assign(&seen->output.hint, "Allow more time with --timeout, or `timeout` in the overlay.");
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
static bool task_decides(const Run *run, const cJSON *status, const cJSON *task)
{
    if (!run_has_ended(task))
        return false;
    // A success needs the run's success too, unless our cancel came between the two endings.
    if (run_succeeded(task))
        return run->stop != STATUS_PLANNED;
    // To its run, a task that timed out or was cancelled has just failed.
    return run_succeeded(status) ||
           (text_in(run_state(task), "TIMEDOUT CANCELED") && streq(run_state(status), "FAILED"));
}

static void read_only_step(const Run *run, Observation *seen, const cJSON *status, const cJSON *task)
{
    note_progress(seen, status, task);
    if (run_has_ended(status))
        end_step(run, seen, task_decides(run, status, task) ? task : status, task);
}

static bool was_passed_over(const cJSON *status, const cJSON *task)
{
    // Where the whole run was skipped, that is the reason to give.
    return text_in(run_state(task), "BLOCKED SKIPPED UPSTREAM_FAILED UPSTREAM_CANCELED") &&
           !streq(run_state(status), "SKIPPED");
}

static void read_one_of_many(const Run *run, Observation *seen, const cJSON *status, const cJSON *task)
{
    note_progress(seen, task, task);
    // Only a success is final before the run has ended, since a failure may be followed by a new attempt.
    if (!run_has_ended(status) && !run_succeeded(task))
        return;
    if (!run_has_ended(task) && run_succeeded(status)) {
        seen->outcome.status = STATUS_UNKNOWN;
        text_assign(&seen->output.error, "its run has succeeded, but does not say how this notebook ended");
    } else if (was_passed_over(status, task)) {
        seen->outcome = (Outcome){.status = STATUS_SKIPPED};
    } else {
        end_step(run, seen, run_has_ended(task) ? task : status, task);
    }
}

void run_status_read(Run *run, const cJSON *status, gint64 *task_run_ids)
{
    const GPtrArray *attempts = run->submission->attempts;
    g_autoptr(GHashTable) tasks = run_latest_tasks(status);
    bool is_alone = attempts->len == 1 && g_hash_table_size(tasks) <= 1;
    for (guint i = 0; i < attempts->len; i++) {
        Observation *seen = &run->steps[i];
        if (seen->outcome.status != STATUS_SUBMITTED)
            continue;
        const Attempt *attempt = attempts->pdata[i];
        const cJSON *task = g_hash_table_lookup(tasks, attempt->step->task_key);
        if (is_alone)
            read_only_step(run, seen, status, task);
        else
            read_one_of_many(run, seen, status, task);
        if (seen->outcome.status == STATUS_SUCCEEDED || seen->outcome.status == STATUS_FAILED)
            task_run_ids[i] = json_int(task, "run_id");
    }
}

GError *run_status_unexplained_failure(const Run *run, const cJSON *status)
{
    if (run_succeeded(status) || run->stop)
        return NULL;
    for (guint i = 0; i < run->submission->attempts->len; i++)
        if (status_is_failure(run->steps[i].outcome.status))
            return NULL;
    const char *message = run_message(status);
    return g_error_new(ERROR_DOMAIN, ERROR_FAILED, "run %" G_GINT64_FORMAT " ended as %s%s%s\n%s", run->id,
                       run_state(status), message ? ": " : "", message ? message : "", run->url ? run->url : "");
}
