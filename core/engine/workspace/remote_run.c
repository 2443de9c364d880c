#include "engine/workspace/remote_run.h"

#include "api/resolve.h"
#include "api/runs.h"
#include "base/error.h"
#include "base/text.h"
#include "engine/workspace/collect.h"
#include "engine/workspace/run_search.h"
#include "engine/workspace/run_status.h"

// After its timeout, how long we wait for a last status before cancelling all the same.
#define LAST_POLL (5 * SECOND)
// How long we wait for a status to give the run's URL, before we make one up.
#define URL_WAIT (CANCEL_GRACE / 2)

typedef struct {
    Run run;
    Api *api;
    const Sources *sources; // NULL unless this command is the first to send the run
    bool is_inherited;      // an earlier command may have sent it

    Call *submit;
    GError *submit_error;
    bool submit_may_have_arrived;
    RunSearch *search;
    Millis search_began;

    Follower *follower;
    Millis url_due;
    Millis cancel_at; // for a run that has timed out; else 0
    bool has_ended;
    GPtrArray *collectors; // Collector
} RemoteRun;

Run *remote_run_new(Api *api, const Submission *submission, Sending sending, const cJSON *body, const Sources *sources)
{
    RemoteRun *remote = g_new0(RemoteRun, 1);
    run_init(&remote->run, submission);
    remote->api = api;
    remote->is_inherited = sending == SEND_NEVER || sending == SEND_AGAIN;
    remote->sources = remote->is_inherited ? NULL : sources;
    remote->collectors = g_ptr_array_new_with_free_func((GDestroyNotify)collector_free);
    if (body) {
        Request request = {"POST", "/api/2.2/jobs/runs/submit", .json = body, .resend_safe = true};
        request.retry = sending == SEND_FIRST ? RETRY_LONG_ONCE_REACHED : RETRY_LONG;
        remote->submit = api_start(api, &request);
    }
    return &remote->run;
}

void remote_run_free(Run *run)
{
    RemoteRun *remote = (RemoteRun *)run;
    call_free(remote->submit);
    g_clear_error(&remote->submit_error);
    g_clear_pointer(&remote->search, run_search_free);
    follower_free(remote->follower);
    g_ptr_array_unref(remote->collectors);
    run_clear(run);
    g_free(remote);
}

static void advance_submit(RemoteRun *remote)
{
    Run *run = &remote->run;
    if (run->stop)
        call_stop_retrying(remote->submit);
    if (!call_done(remote->submit))
        return;
    g_autoptr(Call) submit = g_steal_pointer(&remote->submit);
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) reply = call_json(submit, &cause);
    run->id = json_int(reply, "run_id");
    if (run->id)
        return;

    remote->submit_may_have_arrived = reply || call_in_doubt(submit);
    if (reply)
        g_set_error_literal(&cause, ERROR_DOMAIN, ERROR_UNREACHABLE, "the reply names no run");
    g_prefix_error(&cause, "cannot submit the run: ");
    bool outage_goes_on = !run->stop && !reply && error_is(cause, ERROR_UNREACHABLE);
    if (!remote->submit_may_have_arrived && !remote->is_inherited)
        run_finish(run, RUN_REFUSED, g_steal_pointer(&cause));
    else if (outage_goes_on)
        run_finish(run, RUN_LOST, g_steal_pointer(&cause));
    else
        remote->submit_error = g_steal_pointer(&cause); // the listings will have to tell
}

// The run is looked for when it may exist, and no reply to a submit can be waited for.
static void advance_search(RemoteRun *remote)
{
    Run *run = &remote->run;
    if (!remote->search) {
        remote->search = run_search_new(remote->api, run->submission->token, run->submission->submitted_at);
        remote->search_began = clock_now();
    }
    g_autoptr(GError) cause = NULL;
    bool goes_on = run_search_advance(remote->search, &run->id, &cause);
    if (goes_on || remote->submit)
        return;
    // Where our own submit is in doubt, work may be under way, so an outage is waited out.
    bool is_waiting_out_outage = remote->submit_may_have_arrived && error_is(cause, ERROR_UNREACHABLE) &&
                                 clock_now() - remote->search_began < RETRY_LONG_LIMIT;
    if (is_waiting_out_outage)
        return;
    // Not finding it proves nothing about a submit that has only just got lost.
    bool is_missing = error_is(cause, ERROR_NOT_FOUND) && !remote->submit_may_have_arrived;
    GError **reason = remote->submit_error ? &remote->submit_error : &cause;
    run_finish(run, is_missing ? RUN_MISSING : RUN_LOST, g_steal_pointer(reason));
}

// An earlier command's run is timed by the server's clock alone, since ours may be another machine's, or wrong.
static void take_age(RemoteRun *remote, const cJSON *status)
{
    Millis now = http_server_time(remote->api->http);
    Millis start = json_int(status, "start_time");
    if (start > 0 && start < now)
        remote->run.began = clock_now() - (now - start);
}

static void take_status(RemoteRun *remote, const cJSON *status)
{
    Run *run = &remote->run;
    text_assign(&run->url, json_text_or(status, "run_page_url", run->url));
    if (remote->is_inherited && run->state == RUN_UNSEEN)
        take_age(remote, status);

    const GPtrArray *attempts = run->submission->attempts;
    g_autofree gint64 *task_run_ids = g_new0(gint64, attempts->len);
    run_status_read(run, status, task_run_ids);
    for (guint i = 0; i < attempts->len; i++) {
        const Attempt *attempt = attempts->pdata[i];
        if (task_run_ids[i])
            g_ptr_array_add(remote->collectors, collector_new(remote->api, &run->steps[i], task_run_ids[i],
                                                              attempt->step, remote->sources));
    }
    run->seen_at = clock_now();
    remote->has_ended = run_has_ended(status);
    if (remote->has_ended)
        run->error = run_status_unexplained_failure(run, status);
    else
        run->state = RUN_ACTIVE;
}

static void start_following(RemoteRun *remote)
{
    const Submission *submission = remote->run.submission;
    g_auto(RunWork) following = {0};
    run_work_init(&following, remote->run.id);
    if (remote->is_inherited)
        following.work.age = MAX(clock_epoch() - submission->submitted_at, 0);
    if (submission->attempts->len == 1)
        following.work.expected_duration = clock_from_wall(((const Attempt *)submission->attempts->pdata[0])->expected);
    remote->follower = follower_new(remote->api, &following.work);
    remote->url_due = clock_now() + URL_WAIT;
}

static void advance_follower(RemoteRun *remote)
{
    Run *run = &remote->run;
    Loop *loop = remote->api->loop;
    if (!remote->follower)
        start_following(remote);
    // It may have ended in time, so it is polled once more before it is cancelled.
    if (run->stop == STATUS_TIMED_OUT && !remote->cancel_at) {
        remote->cancel_at = clock_now() + LAST_POLL;
        follower_hurry(remote->follower);
    }
    const cJSON *status;
    GError *cause = NULL;
    bool is_in_contact = follower_advance(remote->follower, &status, &cause);
    if (status)
        take_status(remote, status);
    // Only a status gives the run's URL, and it is needed most when none arrives.
    if (!run->url && (status || !is_in_contact || loop_due(loop, remote->url_due)))
        run->url = page_url(remote->api, "/#job/runs/%" G_GINT64_FORMAT, run->id);
    if (!is_in_contact) {
        run_finish(run, RUN_LOST, cause);
        return;
    }
    if (run->stop && !remote->has_ended && (status || loop_due(loop, remote->cancel_at)))
        follower_cancel(remote->follower);
    run->stop_was_heard = remote->has_ended || follower_cancel_answered(remote->follower);
    run->stop_is_throttled = follower_cancel_is_throttled(remote->follower);
}

void remote_run_poll(Run *run)
{
    RemoteRun *remote = (RemoteRun *)run;
    if (!run->id && remote->submit)
        advance_submit(remote);
    if (!run->id && !run_is_finished(run) && (!remote->submit || run->stop))
        advance_search(remote);
    if (run->id && !remote->has_ended)
        advance_follower(remote);
    for (guint i = remote->collectors->len; i-- > 0;)
        if (collector_advance(remote->collectors->pdata[i]))
            g_ptr_array_remove_index_fast(remote->collectors, i);
    if (remote->has_ended && remote->collectors->len == 0)
        run->state = RUN_ENDED;
}
