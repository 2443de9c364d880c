#include "engine/workspace/remote_run.h"

#include "api/kinds.h"
#include "api/runs.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "engine/workspace/collect.h"
#include "engine/workspace/run_status.h"

// After its timeout, how long we wait for a last status before cancelling all the same.
#define LAST_POLL (5 * SECOND)
// How long we wait for a status to give the run's URL, before we make one up.
#define URL_WAIT (CANCEL_GRACE / 2)
// A run may still look as it had ended for a moment after its repair. It is asked about this often, for this long.
#define OUTDATED_PAUSE (SECOND / 2)
#define OUTDATED_LIMIT (2 * MINUTE)

typedef struct {
    Run run;
    Api *api;
    const Sources *sources; // NULL unless this command is the first to send the run
    bool is_inherited;      // an earlier command may have sent it
    RunSender *sender;      // NULL once the run has an id

    Follower *follower;
    Millis followed_since; // 0 until then
    Millis follow_at;      // when to make a new follower, if there is none
    Millis cancel_at;      // for a run that has timed out; else 0
    bool has_other_settings;
    bool has_ended;
    Withdrawal *withdrawal;
    GPtrArray *collectors; // Collector
} RemoteRun;

Run *remote_run_new(Api *api, SavedJob *job, const Submission *submission, Sending sending, cJSON *body,
                    const Sources *sources)
{
    RemoteRun *remote = g_new0(RemoteRun, 1);
    run_init(&remote->run, submission);
    remote->run.began = 0; // it may be queued
    remote->api = api;
    remote->is_inherited = sending == SEND_NEVER || sending == SEND_AGAIN;
    remote->sources = remote->is_inherited ? NULL : sources;
    remote->sender = run_sender_new(api, job, &remote->run, sending, body);
    remote->withdrawal = withdrawal_new(api);
    remote->collectors = g_ptr_array_new_with_free_func((GDestroyNotify)collector_free);
    return &remote->run;
}

void remote_run_free(Run *run)
{
    RemoteRun *remote = (RemoteRun *)run;
    g_clear_pointer(&remote->sender, run_sender_free);
    follower_free(remote->follower);
    withdrawal_free(remote->withdrawal);
    g_ptr_array_unref(remote->collectors);
    run_clear(run);
    g_free(remote);
}

static bool is_queued(const Run *run, const RunStatus *status)
{
    const cJSON *task = g_hash_table_lookup(status->own, submission_first_step(run->submission)->task_key);
    return streq(run_state(status->document), "QUEUED") || streq(run_state(task), "QUEUED");
}

// How long ago a run that is seen for the first time left the queue. An earlier command's run is timed by the server's
// clock alone, since ours may be another machine's, or wrong.
static Millis age_at_first_sight(const RemoteRun *remote, const cJSON *document)
{
    Millis now = http_server_time(remote->api->http);
    Millis start = json_int(document, "start_time");
    if (!remote->is_inherited || remote->run.submission->kind == SUBMISSION_REPAIR || start <= 0 || start >= now)
        return 0;
    return MAX(now - start - task_run_of(document).queued, 0);
}

// Waiting for room in the workspace does not count towards a timeout.
static void note_beginning(RemoteRun *remote, const RunStatus *status)
{
    Run *run = &remote->run;
    if (is_queued(run, status))
        run->began = 0;
    else if (run->state == RUN_UNSEEN)
        run->began = clock_now() - age_at_first_sight(remote, status->document);
    else if (!run->began)
        run->began = clock_now();
}

static void read_steps(RemoteRun *remote, const RunStatus *status)
{
    Run *run = &remote->run;
    const GPtrArray *attempts = run->submission->attempts;
    g_autofree gint64 *task_run_ids = g_new0(gint64, attempts->len);
    run_status_read(run, status, remote->withdrawal, task_run_ids);
    bool one_has_failed = false;
    FOR_EACH (const Attempt, attempt, attempts) {
        Observation *seen = &run->steps[attempt->position];
        gint64 id = task_run_ids[attempt->position];
        if (id)
            g_ptr_array_add(remote->collectors, collector_new(remote->api, seen, id, attempt->step, remote->sources));
        if (!submission_is_one_try(run->submission) && attempt->step->timeout)
            withdrawal_watch_time(remote->withdrawal, g_hash_table_lookup(status->own, attempt->step->task_key),
                                  attempt->step->timeout);
        one_has_failed |= status_is_failure(seen->outcome.status);
    }
    if (remote->has_ended)
        run->error = run_status_unexplained_failure(run, status);
    else if (one_has_failed && run->stops_at_failure && !run->stop)
        withdrawal_advance(remote->withdrawal, status->latest);
}

static void end_open_steps(Run *run, Status status, const char *reason)
{
    for (guint i = 0; i < run->submission->attempts->len; i++) {
        if (run->steps[i].outcome.status != STATUS_SUBMITTED)
            continue;
        run->steps[i].outcome.status = status;
        text_assign(&run->steps[i].output.error, reason);
    }
}

// The lock makes this all but impossible. If it happens, the run does other work than ours, and must not count.
static void fail_steps_for_other_settings(Run *run)
{
    end_open_steps(run, STATUS_FAILED,
                   "its run was cancelled, because another command had changed the job just before it started");
}

// A run that the workspace has deleted may have succeeded, so only the user's cancel counts it as not done.
static void lose_contact(RemoteRun *remote, GError *cause)
{
    Run *run = &remote->run;
    bool is_gone = follower_work_is_gone(remote->follower);
    if (is_gone && run->stop == STATUS_CANCELED) {
        end_open_steps(run, STATUS_CANCELED, "the workspace no longer has its run, so its outcome is not known");
        remote->has_ended = true;
        g_error_free(cause);
        return;
    }
    if (is_gone)
        error_append(&cause, "To count it as not done, so that a resume runs it again: databricks-run cancel");
    run_finish(run, RUN_LOST, cause);
}

static void wait_for_repair_to_show(RemoteRun *remote)
{
    g_clear_pointer(&remote->follower, follower_free);
    remote->follow_at = clock_now() + OUTDATED_PAUSE;
    loop_wake_at(remote->api->loop, remote->follow_at);
    if (clock_now() - remote->followed_since > OUTDATED_LIMIT)
        run_finish(&remote->run, RUN_LOST,
                   g_error_new_literal(ERROR_DOMAIN, ERROR_UNKNOWN, "its repair was accepted, but has not begun"));
}

static void take_status(RemoteRun *remote, const cJSON *document)
{
    Run *run = &remote->run;
    text_assign(&run->url, json_text_or(document, "run_page_url", run->url));
    g_auto(RunStatus) status = run_status_new(document, run->submission);
    if (run->submission->kind == SUBMISSION_REPAIR && run_has_ended(document) && g_hash_table_size(status.own) == 0) {
        wait_for_repair_to_show(remote);
        return;
    }
    note_beginning(remote, &status);
    run->seen_at = clock_now();
    remote->has_ended = run_has_ended(document);
    if (!remote->has_ended)
        run->state = RUN_ACTIVE;
    remote->has_other_settings |= run_status_shows_other_settings(run, &status);
    if (!remote->has_other_settings)
        read_steps(remote, &status);
    else if (remote->has_ended)
        fail_steps_for_other_settings(run);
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
    if (!remote->followed_since)
        remote->followed_since = clock_now();
}

// `is_fresh` says that a status has just arrived.
static void cancel_if_due(RemoteRun *remote, bool is_fresh)
{
    Run *run = &remote->run;
    bool is_unwanted = run->stop || remote->has_other_settings;
    if (is_unwanted && !remote->has_ended && (is_fresh || loop_due(remote->api->loop, remote->cancel_at)))
        follower_cancel(remote->follower);
    run->stop_was_heard = remote->has_ended || follower_cancel_answered(remote->follower);
    run->stop_is_throttled = follower_cancel_is_throttled(remote->follower);
}

static void advance_follower(RemoteRun *remote)
{
    Run *run = &remote->run;
    Loop *loop = remote->api->loop;
    if (!remote->follower && !loop_due(loop, remote->follow_at))
        return;
    if (!remote->follower)
        start_following(remote);
    // It may have ended in time, so it is polled once more before it is cancelled.
    if (run->stop == STATUS_TIMED_OUT && !remote->cancel_at) {
        remote->cancel_at = clock_now() + LAST_POLL;
        follower_hurry(remote->follower);
    }
    const cJSON *document;
    GError *cause = NULL;
    bool is_in_contact = follower_advance(remote->follower, &document, &cause);
    bool is_fresh = document != NULL;
    if (is_fresh)
        take_status(remote, document);
    // Only a status gives the run's URL, and it is needed most when none arrives.
    if (!run->url && (is_fresh || !is_in_contact || loop_due(loop, remote->followed_since + URL_WAIT)))
        run->url = page_url(remote->api, "/#job/runs/%" G_GINT64_FORMAT, run->id);
    if (!is_in_contact)
        lose_contact(remote, cause);
    else if (remote->follower)
        cancel_if_due(remote, is_fresh);
}

void remote_run_poll(Run *run)
{
    RemoteRun *remote = (RemoteRun *)run;
    if (!run->id)
        run_sender_advance(remote->sender);
    if (run->id && !remote->has_ended)
        advance_follower(remote);
    // Giving up the lock takes a request. The first poll, and a cancel if one is due, travel beside it.
    if (run->id && remote->sender) {
        g_clear_pointer(&remote->sender, run_sender_free);
        loop_wake_at(remote->api->loop, 0);
    }
    for (guint i = remote->collectors->len; i-- > 0;)
        if (collector_advance(remote->collectors->pdata[i]))
            g_ptr_array_remove_index_fast(remote->collectors, i);
    if (remote->has_ended && remote->collectors->len == 0)
        run->state = RUN_ENDED;
}
