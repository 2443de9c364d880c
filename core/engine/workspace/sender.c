#include "engine/workspace/sender.h"

#include "base/error.h"
#include "engine/workspace/repair.h"
#include "engine/workspace/run_search.h"

// Between two tries at setting up the saved job, during an outage.
#define SETUP_PAUSE (2 * SECOND)

struct RunSender {
    Api *api;
    SavedJob *job;
    Run *run;
    Sending sending;
    cJSON *body;
    Millis began;

    Millis send_at; // when to send it next, or NEVER
    Call *call;
    RunState refusal;      // what that failure means if there turns out to be no run
    GError *failure;       // of the last request, once there is to be no other
    bool may_have_arrived; // one of this command's requests
    bool has_lost_a_job;
    RunSearch *search;
};

RunSender *run_sender_new(Api *api, SavedJob *job, Run *run, Sending sending, cJSON *body)
{
    RunSender *sender = g_new(RunSender, 1);
    *sender = (RunSender){api, job, run, sending, body, clock_now(), .send_at = body ? 0 : NEVER};
    return sender;
}

void run_sender_free(RunSender *sender)
{
    bool may_still_start = !sender->run->id && (sender->call || sender->may_have_arrived);
    call_free(sender->call);
    g_clear_pointer(&sender->search, run_search_free);
    if (sender->run->submission->kind != SUBMISSION_ONE_TIME)
        saved_job_release(sender->job, may_still_start);
    g_clear_error(&sender->failure);
    cJSON_Delete(sender->body);
    g_free(sender);
}

static bool run_may_exist(const RunSender *sender)
{
    return sender->may_have_arrived || sender->sending == SEND_AGAIN || sender->sending == SEND_NEVER;
}

// No more requests will be made. It takes the cause.
static void stop_sending(RunSender *sender, RunState state_if_certain, GError *cause)
{
    sender->send_at = NEVER;
    sender->refusal = state_if_certain;
    if (!run_may_exist(sender))
        run_finish(sender->run, state_if_certain, cause);
    else if (!sender->run->stop && error_is(cause, ERROR_UNREACHABLE))
        run_finish(sender->run, RUN_LOST, cause); // the outage has outlasted us, and would outlast a search too
    else
        sender->failure = cause;
}

static void start_request(RunSender *sender, const char *path, const cJSON *body)
{
    Retry retry = sender->sending == SEND_FIRST && !sender->may_have_arrived ? RETRY_LONG_ONCE_REACHED : RETRY_LONG;
    Request request = {"POST", path, .json = body, .resend_safe = true, .retry = retry, .gate = sender->api->gate};
    sender->call = api_start(sender->api, &request);
    sender->send_at = NEVER;
}

static bool is_worth_another_setup(const RunSender *sender)
{
    bool work_is_under_way = sender->sending != SEND_FIRST || sender->may_have_arrived;
    return work_is_under_way && clock_now() - sender->began < RETRY_LONG_LIMIT;
}

static void handle_failed_setup(RunSender *sender, GError *cause)
{
    bool is_outage = error_is(cause, ERROR_UNREACHABLE) || error_is(cause, ERROR_UNKNOWN);
    if (error_is(cause, ERROR_INTERRUPTED) || (is_outage && is_worth_another_setup(sender))) {
        // After an interruption we are told to stop before that time comes.
        sender->send_at = clock_now() + SETUP_PAUSE;
        loop_wake_at(sender->api->loop, sender->send_at);
        g_error_free(cause);
        return;
    }
    bool is_not_allowed = error_is(cause, ERROR_DENIED) || error_is(cause, ERROR_NOT_FOUND);
    if (is_outage)
        cause->code = ERROR_UNREACHABLE; // changing the job's settings starts nothing
    stop_sending(sender, is_not_allowed ? RUN_NOT_ALLOWED : RUN_REFUSED, cause);
}

static void send_to_job(RunSender *sender)
{
    const Submission *submission = sender->run->submission;
    gint64 job_id;
    GError *cause = NULL;
    if (!saved_job_restore(sender->job, sender->body, submission->kind == SUBMISSION_JOB_RUN, &job_id, &cause)) {
        handle_failed_setup(sender, cause);
    } else if (submission->kind == SUBMISSION_REPAIR) {
        g_autoptr(cJSON) body = repair_request(submission);
        start_request(sender, "/api/2.2/jobs/runs/repair", body);
    } else {
        g_autoptr(cJSON) body = cJSON_CreateObject();
        json_set_int(body, "job_id", job_id);
        json_set_text(body, "idempotency_token", submission->token);
        start_request(sender, "/api/2.2/jobs/run-now", body);
    }
}

static void send_if_due(RunSender *sender)
{
    if (sender->send_at == NEVER)
        return;
    if (sender->run->stop)
        stop_sending(sender, RUN_REFUSED, g_error_new_literal(ERROR_DOMAIN, ERROR_UNREACHABLE, "it was never sent"));
    else if (!loop_due(sender->api->loop, sender->send_at))
        return;
    else if (sender->run->submission->kind == SUBMISSION_ONE_TIME)
        start_request(sender, "/api/2.2/jobs/runs/submit", sender->body);
    else
        send_to_job(sender);
}

static gint64 run_id_in(const RunSender *sender, const cJSON *reply)
{
    const Submission *submission = sender->run->submission;
    if (submission->kind != SUBMISSION_REPAIR)
        return json_int(reply, "run_id");
    return json_int(reply, "repair_id") ? json_int(submission->repair, "run_id") : 0;
}

// Someone may delete the job between our setting it up and starting it. It is then made again, once.
static bool needs_new_job(RunSender *sender, const GError *cause)
{
    bool was_deleted = sender->run->submission->kind == SUBMISSION_JOB_RUN && error_is(cause, ERROR_NOT_FOUND);
    if (!was_deleted || run_may_exist(sender) || sender->has_lost_a_job)
        return false;
    sender->has_lost_a_job = true;
    return true;
}

static void take_reply(RunSender *sender, bool lock_has_lapsed)
{
    Run *run = sender->run;
    g_autoptr(Call) call = g_steal_pointer(&sender->call);
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) reply = call_json(call, &cause);
    run->id = run_id_in(sender, reply);
    if (run->id)
        return;
    sender->may_have_arrived |= reply || call_in_doubt(call);
    bool was_cut_short = error_is(cause, ERROR_UNREACHABLE) || error_is(cause, ERROR_INTERRUPTED);
    bool needs_new_lock = lock_has_lapsed && was_cut_short && clock_now() - sender->began < RETRY_LONG_LIMIT;
    if (needs_new_lock || needs_new_job(sender, cause)) {
        sender->send_at = 0;
        loop_wake_at(sender->api->loop, 0);
        return;
    }
    if (reply)
        g_set_error_literal(&cause, ERROR_DOMAIN, ERROR_REFUSED, "the reply names no run");
    bool is_repair = run->submission->kind == SUBMISSION_REPAIR;
    bool is_impossible = is_repair && (error_is(cause, ERROR_REFUSED) || error_is(cause, ERROR_NOT_FOUND));
    g_prefix_error(&cause, "cannot %s the run: ", is_repair ? "repair" : "submit");
    stop_sending(sender, is_impossible ? RUN_NOT_ALLOWED : RUN_REFUSED, g_steal_pointer(&cause));
}

static void advance_request(RunSender *sender)
{
    // Without the lock the job may have another command's settings, so ours are restored before the next try.
    bool lock_has_lapsed = sender->run->submission->kind != SUBMISSION_ONE_TIME && !saved_job_is_held(sender->job);
    if (sender->run->stop || lock_has_lapsed)
        call_stop_retrying(sender->call);
    if (call_done(sender->call))
        take_reply(sender, lock_has_lapsed);
}

static void advance_search(RunSender *sender)
{
    Run *run = sender->run;
    if (!sender->search)
        sender->search = run_search_new(sender->api, sender->job, run->submission);
    g_autoptr(GError) cause = NULL;
    bool goes_on = run_search_advance(sender->search, &run->id, &cause);
    if (goes_on || sender->call || error_is(cause, ERROR_INTERRUPTED))
        return;
    // Where our own request is in doubt, work may be under way, so an outage is waited out.
    bool is_outage = sender->may_have_arrived && error_is(cause, ERROR_UNREACHABLE);
    if (is_outage && run_search_age(sender->search) < RETRY_LONG_LIMIT)
        return;
    // Not finding it proves nothing about a request that has only just got lost.
    bool is_missing = error_is(cause, ERROR_NOT_FOUND) && !sender->may_have_arrived;
    RunState state = is_missing ? RUN_MISSING : RUN_LOST;
    // Some refusals are of this very token or repair, as when the job was deleted, and would only come again.
    bool is_final = sender->refusal == RUN_NOT_ALLOWED || error_is(sender->failure, ERROR_REFUSED);
    if (is_missing && is_final && run->submission->kind != SUBMISSION_ONE_TIME)
        state = sender->refusal;
    GError **reason = sender->failure ? &sender->failure : &cause;
    run_finish(run, state, g_steal_pointer(reason));
}

void run_sender_advance(RunSender *sender)
{
    const Run *run = sender->run;
    send_if_due(sender);
    if (sender->call)
        advance_request(sender);
    // A run that is to be stopped is looked for even while a reply may yet come.
    bool is_sending = sender->call || sender->send_at != NEVER;
    if (!run->id && !run_is_finished(run) && (!is_sending || (run->stop && sender->call)))
        advance_search(sender);
}
