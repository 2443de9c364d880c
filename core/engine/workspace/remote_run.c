#include "engine/workspace/remote_run.h"

#include "api/resolve.h"
#include "api/runs.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "engine/workspace/request.h"
#include "engine/workspace/run_search.h"

// After its timeout, how long we wait for a last status before cancelling all the same.
#define LAST_POLL (5 * SECOND)

struct RemoteRun {
    Api *api;
    Run *run;
    Call *submit;
    GError *submit_error;
    bool in_doubt; // what this process sent may have arrived
    RunSearch *search;
    Follower *follower;
    Millis url_due;
    Millis cancel_at; // 0 until the run is to be stopped
    bool ended, under_way;
    GHashTable *outputs; // by Task: the Call that fetches its result or error
};

RemoteRun *remote_run_new(Api *api, Run *run, const cJSON *body, bool under_way)
{
    RemoteRun *remote = g_new(RemoteRun, 1);
    *remote = (RemoteRun){api, run, .outputs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)call_free)};
    remote->under_way = under_way;
    if (!body)
        return remote;
    Request request = {"POST", "/api/2.2/jobs/runs/submit", .json = body, .resend_safe = true};
    request.retry = under_way || run->inherited ? RETRY_LONG : RETRY_LONG_ONCE_REACHED;
    remote->submit = api_start(api, &request);
    return remote;
}

void remote_run_free(RemoteRun *remote)
{
    call_free(remote->submit);
    g_clear_error(&remote->submit_error);
    g_clear_pointer(&remote->search, run_search_free);
    follower_free(remote->follower);
    g_hash_table_unref(remote->outputs);
    g_free(remote);
}

static void advance_submit(RemoteRun *remote)
{
    Run *run = remote->run;
    if (run->stop)
        call_stop_retrying(remote->submit);
    if (!call_done(remote->submit))
        return;
    g_autoptr(Call) submit = g_steal_pointer(&remote->submit);
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) reply = call_json(submit, &cause);
    if ((run->id = json_int(reply, "run_id")))
        return;
    remote->in_doubt = reply || call_in_doubt(submit);
    if (reply)
        g_set_error_literal(&cause, ERROR_DOMAIN, ERROR_UNREACHABLE, "the reply names no run");
    g_prefix_error(&cause, "cannot submit the run: ");
    if (!remote->in_doubt && !run->inherited)
        run_close(run, STATUS_SKIPPED, g_steal_pointer(&cause));
    else if (!run->stop && !reply && error_is(cause, ERROR_UNREACHABLE))
        run_close(run, STATUS_UNKNOWN, g_steal_pointer(&cause));
    else
        remote->submit_error = g_steal_pointer(&cause);
}

// The run is looked for when it may exist and no reply to a submit can be waited for.
static void advance_search(RemoteRun *remote)
{
    Run *run = remote->run;
    if (!remote->search)
        remote->search =
            run_search_new(remote->api, run->token, run->submitted_at, remote->under_way ? RETRY_LONG : RETRY_BRIEFLY);
    g_autoptr(GError) cause = NULL;
    if (run_search_advance(remote->search, &run->id, &cause) || remote->submit)
        return;
    // Not finding it proves nothing about a submit that has only just got lost.
    bool absent = error_is(cause, ERROR_NOT_FOUND) && !remote->in_doubt;
    run_close(run, absent ? STATUS_SKIPPED : STATUS_UNKNOWN,
              remote->submit_error ? g_steal_pointer(&remote->submit_error) : g_steal_pointer(&cause));
}

static Status verdict(const Run *run, const cJSON *status)
{
    const char *state = run_state(status);
    if (run_succeeded(status))
        return STATUS_SUCCEEDED;
    if (streq(state, "TIMEDOUT"))
        return STATUS_TIMED_OUT;
    if (streq(state, "CANCELED"))
        return run->stop ? run->stop : STATUS_CANCELED;
    return STATUS_FAILED;
}

// By the workspace's clock where it gives both times, else by ours.
static void time_task(Task *task, const cJSON *judged)
{
    Millis end = json_int(judged, "end_time");
    if (!task->started_at || end < task->started_at) {
        task->started_at = task->started_at ? task->started_at : task->submitted_at;
        end = clock_epoch();
    }
    task->duration = CLAMP(end - task->started_at, 0, 1000 * HOUR);
}

// `judged` is the status that decides: the task's own or, where that says less, its run's.
static void end_task(RemoteRun *remote, Task *task, const cJSON *judged, const cJSON *own)
{
    task->status = verdict(remote->run, judged);
    time_task(task, judged);
    if (task->status == STATUS_TIMED_OUT) {
        text_assign(&task->error, "it did not end within its timeout");
        text_assign(&task->hint, "Allow more time with --timeout, or `timeout` in the overlay.");
    } else if (status_is_failure(task->status)) {
        const char *state = run_state(judged), *message = run_message(run_message(own) ? own : judged);
        bool usual = message && text_in(state, "FAILED CANCELED");
        g_free(task->error);
        task->error =
            usual ? g_strdup(message) : g_strconcat("the run ended as ", state, message ? ": " : NULL, message, NULL);
        text_assign(&task->hint, run_hint(judged, message));
    }
    if (json_int(own, "run_id") && (task->status == STATUS_SUCCEEDED || task->status == STATUS_FAILED)) {
        task->collecting = true;
        g_hash_table_insert(remote->outputs, task, run_start_output(remote->api, json_int(own, "run_id")));
    }
}

static void note_progress(Task *task, const cJSON *timed, const cJSON *own)
{
    if (timed && !text_in(run_state(timed), "BLOCKED WAITING"))
        task->started_at = CLAMP(json_int(timed, "start_time"), 0, LAST_MOMENT);
    text_assign(&task->waiting, own && text_in(run_state(own), "PENDING QUEUED") ? run_message(own) : NULL);
}

// It has succeeded only if its run has too, unless our cancel came between the two endings.
static void update_only_task(RemoteRun *remote, Task *task, const cJSON *status, const cJSON *own)
{
    note_progress(task, status, own);
    bool own_decides =
        run_has_ended(own) && (run_succeeded(own) ? remote->run->stop != STATUS_PLANNED : run_succeeded(status));
    if (remote->ended)
        end_task(remote, task, own_decides ? own : status, own);
}

// Only a success is final before the run has ended, since a failure may be followed by a new attempt.
static void update_one_of_many(RemoteRun *remote, Task *task, const cJSON *status, const cJSON *own)
{
    note_progress(task, own, own);
    if (!remote->ended && !run_succeeded(own))
        return;
    bool ended = run_has_ended(own);
    if (!ended && run_succeeded(status)) {
        task->status = STATUS_UNKNOWN;
        text_assign(&task->error, "its run has succeeded, but does not say how this notebook ended");
    } else if (text_in(run_state(own), "BLOCKED SKIPPED UPSTREAM_FAILED UPSTREAM_CANCELED") &&
               !streq(run_state(status), "SKIPPED")) {
        task->status = STATUS_SKIPPED;
        task->started_at = 0;
    } else {
        end_task(remote, task, ended ? own : status, own);
    }
}

static void take_status(RemoteRun *remote, const cJSON *status)
{
    Run *run = remote->run;
    text_assign(&run->url, json_text_or(status, "run_page_url", run->url));
    remote->ended = run_has_ended(status);
    run->state = remote->ended ? run->state : RUN_ACTIVE;
    g_autoptr(GHashTable) latest = run_latest_tasks(status);
    bool alone = run->tasks->len == 1 && g_hash_table_size(latest) <= 1;
    FOR_EACH (Task, task, run->tasks) {
        if (task->status != STATUS_SUBMITTED)
            continue;
        g_autofree char *key = task_key(task);
        if (alone)
            update_only_task(remote, task, status, g_hash_table_lookup(latest, key));
        else
            update_one_of_many(remote, task, status, g_hash_table_lookup(latest, key));
    }
}

static gboolean take_output(void *self, void *call, void *data G_GNUC_UNUSED)
{
    Task *task = self;
    if (!call_done(call))
        return false;
    g_autoptr(cJSON) output = call_json(call, NULL);
    text_assign(&task->result, json_text(output, "notebook_output.result"));
    if (task->status == STATUS_FAILED && json_text_or(output, "error", NULL)) {
        g_free(task->error);
        task->error = text_printable(json_text(output, "error"));
        task->trace = text_printable(json_text_or(output, "error_trace", ""));
        if (run_hint(NULL, task->error))
            text_assign(&task->hint, run_hint(NULL, task->error));
    }
    task->collecting = false;
    return true;
}

static Follower *start_following(const RemoteRun *remote)
{
    const Run *run = remote->run;
    g_auto(RunWork) following = {0};
    run_work_init(&following, run->id);
    following.work.age = run->inherited ? MAX(clock_epoch() - run->submitted_at, 0) : 0;
    following.work.expected_duration =
        run->tasks->len == 1 ? clock_from_wall(((Task *)run->tasks->pdata[0])->usual) : 0;
    return follower_new(remote->api, &following.work);
}

static void advance_follower(RemoteRun *remote)
{
    Run *run = remote->run;
    if (!remote->follower) {
        remote->follower = start_following(remote);
        remote->url_due = clock_now() + CANCEL_GRACE / 2;
    }
    if (run->stop == STATUS_TIMED_OUT && !remote->cancel_at) {
        remote->cancel_at = clock_now() + LAST_POLL;
        follower_hurry(remote->follower);
    }
    const cJSON *status;
    GError *cause = NULL;
    bool in_contact = follower_advance(remote->follower, &status, &cause);
    if (status)
        take_status(remote, status);
    // Only a status gives the run's URL, and it is needed most when none arrives.
    if (!run->url && (status || !in_contact || loop_due(remote->api->loop, remote->url_due)))
        run->url = page_url(remote->api, "/#job/runs/%" G_GINT64_FORMAT, run->id);
    if (!in_contact)
        run_close(run, STATUS_UNKNOWN, cause);
    else if (run->stop && !remote->ended && (status || loop_due(remote->api->loop, remote->cancel_at)))
        follower_cancel(remote->follower);
}

void remote_run_advance(RemoteRun *remote)
{
    Run *run = remote->run;
    if (!run->id && remote->submit)
        advance_submit(remote);
    if (!run->id && run->state != RUN_CLOSED && (!remote->submit || run->stop))
        advance_search(remote);
    if (run->id && !remote->ended)
        advance_follower(remote);
    g_hash_table_foreach_remove(remote->outputs, take_output, NULL);
    if (remote->ended && g_hash_table_size(remote->outputs) == 0)
        run_close(run, STATUS_UNKNOWN, NULL);
}
