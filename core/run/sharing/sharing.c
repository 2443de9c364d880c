#include "run/sharing/sharing.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/leases/lock.h"
#include "history/workspace_record.h"
#include "run/sharing/own_claim.h"

#include <string.h>

// Whoever stops a command does not want to wait for the workspace. A claim that stays behind expires.
#define LAST_WORDS_AFTER_SIGNAL clock_from_wall(3 * SECOND / 2)

struct Sharing {
    Gate gate; // first, so that the gate can find the rest
    Execution *execution;
    Api *api;
    char *root;
    Claims *claims;
    Call *record_listing;
    bool resumes_latest; // the invocation was not named, but found

    bool has_looked, is_deployed;
    char *manifest_stamp;    // from before the notebooks were read
    OwnClaim *own;           // NULL if we have none, also where we may not write
    bool has_replaced_claim; // of the invocation's last command
    RecordWriter *writer;
    guint submissions_seen;
    gint64 needed_on_record; // the mark of the journal that has to be there before a run may start
    Millis leave_at;         // when to stop waiting for the last writes
    bool has_given_up;       // at that time, by interrupting the loop
};

// A one-time run can be found by its name if its command is killed before it is on record. The others can't.
static void note_submissions(Sharing *sharing)
{
    const GPtrArray *submissions = sharing->execution->invocation->submissions;
    for (; sharing->submissions_seen < submissions->len; sharing->submissions_seen++)
        if (((const Submission *)submissions->pdata[sharing->submissions_seen])->kind != SUBMISSION_ONE_TIME)
            sharing->needed_on_record = journal_mark(sharing->execution->journal);
}

static void advance(void *self)
{
    Sharing *sharing = self;
    if (!sharing->has_given_up && loop_due(sharing->api->loop, sharing->leave_at)) {
        sharing->has_given_up = true;
        loop_interrupt(sharing->api->loop);
    }
    if (!sharing->own)
        return;
    own_claim_advance(sharing->own);
    if (!sharing->writer)
        return;
    note_submissions(sharing);
    // Without the claim, the record may be another command's by now.
    if (own_claim_holds(sharing->own))
        record_writer_advance(sharing->writer, sharing->needed_on_record);
    else
        record_writer_pause(sharing->writer);
}

static bool gate_is_open(Gate *gate, GError **error)
{
    Sharing *sharing = (Sharing *)gate;
    note_submissions(sharing);
    bool holds = own_claim_holds(sharing->own);
    if (holds && record_writer_has_written(sharing->writer, sharing->needed_on_record))
        return true;
    const GError *reason = holds ? record_writer_failure(sharing->writer) : lease_failure(sharing->own->lease);
    if (sharing->own->loss)
        reason = sharing->own->loss;
    if (reason)
        g_propagate_error(error, g_error_copy(reason));
    return false;
}

Sharing *sharing_new(Execution *execution, const char *root, const RunOptions *options)
{
    Sharing *sharing = g_new(Sharing, 1);
    Api *api = execution->engine->api;
    *sharing = (Sharing){{gate_is_open}, execution, api, g_strdup(root), .leave_at = NEVER};
    sharing->resumes_latest = options->reuse.resume && !options->reuse.id;
    sharing->claims = claims_new(api, root, settings_root(execution->context->settings));
    claims_start_listing(sharing->claims);
    if (options->reuse.resume || options->reuse.changed)
        sharing->record_listing = record_start_listing(api, root);
    loop_add_pump(api->loop, advance, sharing);
    return sharing;
}

void sharing_free(Sharing *sharing)
{
    if (!sharing)
        return;
    sharing->api->gate = NULL;
    loop_remove_pump(sharing->api->loop, sharing);
    call_free(sharing->record_listing);
    g_clear_pointer(&sharing->writer, record_writer_free);
    g_clear_pointer(&sharing->own, own_claim_free);
    claims_free(sharing->claims);
    g_free(sharing->manifest_stamp);
    g_free(sharing->root);
    g_free(sharing);
}

static bool take_first_look(Sharing *sharing, GError **error)
{
    if (sharing->has_looked)
        return true;
    g_autoptr(GError) cause = NULL;
    bool is_listed = claims_list(sharing->claims, NULL, &cause);
    if (!is_listed && !error_is(cause, ERROR_DENIED) && !error_is(cause, ERROR_USAGE))
        return fail_with(error, &cause);
    sharing->has_looked = true;
    sharing->is_deployed = sharing->claims->folder_exists;
    sharing->manifest_stamp = g_strdup(sharing->claims->manifest_stamp);
    return true;
}

bool sharing_fetch_records(Sharing *sharing, const char *id, GError **error)
{
    if (!sharing)
        return true;
    if (!take_first_look(sharing, error))
        return false;
    g_autoptr(Call) listing = g_steal_pointer(&sharing->record_listing);
    if (!sharing->is_deployed)
        return true;
    if (!listing)
        listing = record_start_listing(sharing->api, sharing->root);
    RecordChoice choice = {RECORDS_FETCHED, id, .leaves_no_gap = true};
    // A dry run writes nothing of its own, but it keeps what it fetches.
    g_autoptr(History) history = history_new(sharing->execution->history->project, sharing->api->user, true);
    return record_fetch(sharing->api, sharing->root, listing, history, choice, error);
}

// Someone who may run the folder's notebooks but not write there goes without a claim, and still heeds the others'.
static bool write_claim(Sharing *sharing, bool makes_folder, GError **error)
{
    Lease *lease = sharing->own->lease;
    g_autoptr(GError) cause = NULL;
    if (lease_held(lease)) {
        lease_rewrite(lease);
        if (lease_wait_for_rewrite(lease, &cause) || !error_is(cause, ERROR_CONFLICT))
            return !cause || fail_with(error, &cause);
        g_clear_error(&cause);
    }
    if (lease_name(lease))
        lease_withdraw(lease);
    if (lease_take(lease, makes_folder, &cause) || error_is(cause, ERROR_DENIED))
        return true;
    g_prefix_error(&cause, "cannot write to %s: ", sharing->claims->folder);
    return fail_with(error, &cause);
}

static bool is_guest(const Sharing *sharing)
{
    return error_is(lease_failure(sharing->own->lease), ERROR_DENIED);
}

// `step` is NULL if it is the same invocation.
static bool refuse(const Sharing *sharing, const Claim *other, const Step *step, GError **error)
{
    g_autofree char *who = claim_describe(other);
    const char *env = settings_env(sharing->execution->context->settings);
    if (step)
        g_set_error(error, ERROR_DOMAIN, ERROR_DUPLICATE, "%s is already under way with the same parameters, in %s",
                    step->id, who);
    else
        g_set_error(error, ERROR_DOMAIN, ERROR_DUPLICATE, "cannot resume %s: another command is still running it", who);
    error_append(error,
                 "Follow it with `databricks-run attach --env %s %s`, or stop it with `databricks-run cancel --env %s "
                 "%s`.",
                 env, other->id, env, other->id);
    return false;
}

// What one look at the other claims has shown.
typedef struct {
    bool must_wait;       // for a command to show that it is there, or to step back
    bool must_look_again; // because a command whose claim we have removed may have come back just before
    bool has_left_runs;
} Standing;

// A command that died before it was on record may be the one that is meant, and the earlier successes are not its own.
static bool check_is_latest(const Sharing *sharing, const Claim *other, GError **error)
{
    const char *id = sharing->own->id;
    if (!sharing->resumes_latest || strcmp(other->id, id) <= 0)
        return true;
    g_autoptr(Journal) journal = history_open(sharing->execution->history, other->id, NULL);
    g_autofree char *who = claim_describe(other);
    return journal || fail(error, ERROR_REFUSED,
                           "cannot tell what to resume: the later %s had the same steps, and left no record.\n"
                           "  To start afresh, leave out --resume.\n"
                           "  To continue the earlier one: databricks-run resume --env %s %s",
                           who, sharing->execution->invocation->env, id);
}

static bool pass_unattended(Sharing *sharing, const Claim *other, const Step *step, Standing *standing, GError **error)
{
    if (!check_is_latest(sharing, other, error))
        return false;
    // The runs of the invocation that we resume become ours.
    bool is_active = false;
    g_autoptr(GError) cause = NULL;
    bool ok = step ? claims_remove_if_idle(sharing->claims, other, &is_active, &cause)
                   : claims_remove(sharing->claims, other, &cause);
    if (!ok)
        return (is_guest(sharing) && error_is(cause, ERROR_DENIED)) || fail_with(error, &cause);
    if (is_active && other->state == CLAIM_EXPIRED)
        return refuse(sharing, other, step, error);
    sharing->has_replaced_claim |= !step;
    standing->has_left_runs |= is_active;
    standing->must_look_again |= other->state == CLAIM_EXPIRED;
    return true;
}

static bool consider(Sharing *sharing, const Claim *other, Standing *standing, GError **error)
{
    bool is_same = streq(other->id, sharing->own->id);
    const Step *step = is_same || !sharing->own->sources ? NULL : own_claim_find_shared_step(sharing->own, other);
    if (!is_same && !step) {
        bool is_active;
        if (other->is_ancient && !is_guest(sharing))
            claims_remove_if_idle(sharing->claims, other, &is_active, NULL);
        return true;
    }
    if (claim_is_unattended(other))
        return pass_unattended(sharing, other, step, standing, error);
    // Of two that have both just begun, the later steps back.
    bool is_earlier = strcmp(other->command, sharing->own->command) < 0;
    if (other->state == CLAIM_ATTENDED && (is_earlier || json_true(other->content, "is_running")))
        return refuse(sharing, other, step, error);
    standing->must_wait = true;
    return true;
}

// Writes our claim, and gets past those of the others.
static bool contend(Sharing *sharing, bool makes_folder, bool *has_left_runs, GError **error)
{
    OwnClaim *own = sharing->own;
    if (!write_claim(sharing, makes_folder, error))
        return false;
    for (;;) {
        if (!own->sources) { // a resume fetches the records once more when it has got past the claims
            call_free(sharing->record_listing);
            sharing->record_listing = record_start_listing(sharing->api, sharing->root);
        }
        if (!claims_list(sharing->claims, own->lease, error) || !claims_read(sharing->claims, error))
            return false;
        Standing standing = {0};
        FOR_EACH (const Claim, other, sharing->claims->all)
            if (!consider(sharing, other, &standing, error))
                return false;
        *has_left_runs |= standing.has_left_runs;
        bool has_lapsed = !lease_held(own->lease) && !is_guest(sharing);
        if (!standing.must_wait && !standing.must_look_again && !has_lapsed)
            return true;
        if (standing.must_wait && !loop_sleep(sharing->api->loop, CLAIM_LOOK_EVERY, error))
            return false;
        if (has_lapsed && !write_claim(sharing, makes_folder, error))
            return false;
    }
}

bool sharing_take_over(Sharing *sharing, const char *id, GError **error)
{
    if (!sharing || !sharing->is_deployed || !sharing->execution->history->writable)
        return true;
    sharing->own = own_claim_new(sharing->execution, sharing->claims, id);
    bool has_left_runs = false;
    // Its last command may have got further since we looked.
    return contend(sharing, false, &has_left_runs, error) && sharing_fetch_records(sharing, id, error);
}

// The deploy may be waiting for our claim, so that has to say that we use nothing yet.
static bool wait_for_deploy(Sharing *sharing, Millis deadline, GError **error)
{
    user_tell(sharing->api->user, TONE_NOTE, "Waiting for a deploy to %s to end.", sharing->root);
    sharing->own->awaits_deploy = true;
    lease_rewrite(sharing->own->lease);
    while (sharing->claims->is_deploying) {
        if (clock_now() > deadline)
            return fail(error, ERROR_REFUSED, "a deploy has held %s for %d minutes. Try again when that is done.",
                        sharing->root, (int)(LONGEST_LOCK_WAIT / MINUTE));
        if (!loop_sleep(sharing->api->loop, CLAIM_LOOK_EVERY, error) || !claims_list(sharing->claims, NULL, error))
            return false;
    }
    return true;
}

bool sharing_claim(Sharing *sharing, const Sources *sources, bool will_deploy, ClaimNews *news, GError **error)
{
    if (!sharing)
        return true;
    if (!take_first_look(sharing, error))
        return false;
    if (!sharing->is_deployed && !will_deploy)
        return true;
    Invocation *invocation = sharing->execution->invocation;
    if (!sharing->own)
        sharing->own = own_claim_new(sharing->execution, sharing->claims, invocation->id);
    sharing->own->sources = sources;
    Millis deadline = clock_now() + LONGEST_LOCK_WAIT;
    for (;;) {
        sharing->own->awaits_deploy = will_deploy;
        if (!contend(sharing, will_deploy, &news->has_left_runs, error))
            return false;
        // Our own deploy waits for the lock, and then compares again.
        if (will_deploy || !sharing->claims->is_deploying)
            break;
        if (!wait_for_deploy(sharing, deadline, error))
            return false;
    }
    news->plan_is_outdated = !will_deploy && !streq(sharing->manifest_stamp, sharing->claims->manifest_stamp);
    if (is_guest(sharing)) {
        user_tell(sharing->api->user, TONE_NOTE,
                  "You may not write to %s, so other machines will know of this invocation only by its active runs.",
                  sharing->claims->folder);
        own_claim_end(sharing->own, false);
        g_clear_pointer(&sharing->own, own_claim_free);
    } else if (!news->plan_is_outdated) {
        sharing->own->is_running = true;
        text_assign(&invocation->shared_folder, sharing->root);
    }
    return true;
}

static RecordWriter *new_writer(const Sharing *sharing)
{
    const Execution *execution = sharing->execution;
    GHashTable *in_use = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const Claim, other, sharing->claims->all)
        g_hash_table_add(in_use, g_strdup(other->id));
    return record_writer_new(sharing->api, sharing->root, execution->journal, execution->invocation->id, in_use);
}

void sharing_start_record(Sharing *sharing, bool is_resumed)
{
    if (!sharing || !sharing->own)
        return;
    const Execution *execution = sharing->execution;
    sharing->writer = new_writer(sharing);
    sharing->submissions_seen = execution->invocation->submissions->len;
    // While the record says that the invocation has ended, nobody would look for runs that it lacks. And beside a
    // deploy, the first write takes no time of its own.
    bool comes_first = is_resumed || sharing->own->awaits_deploy;
    sharing->needed_on_record = comes_first ? journal_mark(execution->journal) : -1;
    sharing->api->gate = &sharing->gate;
}

void sharing_describe_deployer(Sharing *sharing, Deployer *deployer)
{
    if (!sharing || !sharing->own)
        return;
    deployer->lease = sharing->own->lease;
    deployer->awaits_deploy = &sharing->own->awaits_deploy;
}

bool sharing_cancel_was_requested(const Sharing *sharing)
{
    return sharing && sharing->own && sharing->own->cancel_was_requested;
}

// The last write of the record and the end of the claim travel side by side. But until there is a record, the claim is
// all that tells of the invocation.
static void write_last(Sharing *sharing, RecordWriter *writer)
{
    OwnClaim *own = sharing->own;
    Millis write_time = own ? lease_write_time(own->lease) : 0;
    bool is_on_record = !writer || record_writer_has_written(writer, 0);
    if (writer)
        record_writer_advance(writer, journal_mark(sharing->execution->journal));
    // A resume that has not read the journal knows nothing of the runs for which the claim that it replaced had stood.
    if (own && is_on_record)
        own_claim_end(own, sharing->has_replaced_claim && !sharing->execution->invocation->id);
    if (writer)
        record_writer_finish(writer, write_time);
    if (own && !is_on_record)
        own_claim_end(own, own->is_running && !record_writer_has_written(writer, 0));
}

// Without its record, a retry with --resume on another machine would take an earlier invocation for this one.
static bool needs_record_without_plan(Sharing *sharing)
{
    const Invocation *invocation = sharing->execution->invocation;
    if (!invocation->id || invocation->was_duplicate)
        return false;
    Call *listing = sharing->claims->listing;
    if (!sharing->has_looked && listing && call_done(listing))
        take_first_look(sharing, NULL);
    return sharing->is_deployed;
}

void sharing_finish(Sharing *sharing, SharingEnd end)
{
    if (!sharing)
        return;
    bool lacks_record = end.is_new_without_plan && needs_record_without_plan(sharing);
    if (!sharing->own && !lacks_record)
        return;
    Loop *loop = sharing->api->loop;
    loop_acknowledge(loop);
    if (end.was_stopped && !sharing_cancel_was_requested(sharing))
        sharing->leave_at = clock_now() + LAST_WORDS_AFTER_SIGNAL;
    g_autoptr(RecordWriter) writer = g_steal_pointer(&sharing->writer);
    if (writer && !own_claim_holds(sharing->own))
        g_clear_pointer(&writer, record_writer_free);
    if (lacks_record)
        writer = new_writer(sharing);
    write_last(sharing, writer);
    sharing->leave_at = NEVER;
    if (sharing->has_given_up)
        loop_acknowledge(loop);
}
