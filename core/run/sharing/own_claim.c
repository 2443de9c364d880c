#include "run/sharing/own_claim.h"

#include "api/workspace.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "settings/secrets.h"

#define CHECK_FOR_CANCEL_EVERY (3 * SECOND)
#define RESTART_PAUSE SECOND
#define STEP_HASH_LENGTH 20

// Two steps are duplicates if they agree in this. The claim's invocation is the salt.
static char *step_hash(const char *id, const Step *step)
{
    const char *parameters = secrets_public_digest(step->parameters_digest);
    g_autofree char *text = g_strjoin(" ", id, parameters, workspace_plain_path(step_identity(step)), NULL);
    g_autofree char *digest = text_digest(text);
    return g_strndup(digest, STEP_HASH_LENGTH);
}

// Without a plan of this command's own, we can't tell.
static cJSON *describe_uses(const GPtrArray *steps, const Sources *sources)
{
    cJSON *uses = cJSON_CreateObject();
    cJSON *names = json_set(uses, "names", cJSON_CreateArray());
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    bool any_notebook = !sources, any_file = !sources;
    for (guint i = 0; sources && i < steps->len; i++) {
        const Step *step = steps->pdata[i];
        any_notebook |= step->may_launch_others || !step->source_digest;
        any_file |= !streq(step->files_digest, "");
        FOR_EACH (char, name, step->code) {
            g_autofree char *deployed = g_hash_table_add(named, name) ? sources_name_in_deploy(sources, name) : NULL;
            if (deployed)
                json_append_text(names, deployed);
        }
    }
    json_set_bool(uses, "any_notebook", any_notebook);
    json_set_bool(uses, "any_file", any_file);
    return uses;
}

// A command that waits for a deploy will use what that leaves. But the runs that it has inherited are going already.
static GPtrArray *steps_using_the_folder(const OwnClaim *claim)
{
    const Invocation *invocation = claim->execution->invocation;
    if (!claim->awaits_deploy || claim->has_ended)
        return invocation_steps_to_run(invocation);
    GPtrArray *steps = g_ptr_array_new();
    FOR_EACH (const Attempt, attempt, invocation->attempts)
        if (status_is_open(attempt->outcome.status))
            g_ptr_array_add(steps, (Step *)attempt->step);
    return steps;
}

static void describe_work(const OwnClaim *claim, cJSON *content)
{
    const Invocation *invocation = claim->execution->invocation;
    g_autoptr(GPtrArray) steps = invocation_steps_to_run(invocation);
    cJSON *hashes = json_set(content, "steps", cJSON_CreateArray());
    for (guint i = 0; claim->sources && i < steps->len; i++) {
        g_autofree char *hash = step_hash(claim->id, steps->pdata[i]);
        json_append_text(hashes, hash);
    }
    g_autoptr(GPtrArray) users = steps_using_the_folder(claim);
    if (users->len > 0 || !claim->sources)
        json_set(content, "uses", describe_uses(users, claim->sources));
    cJSON *runs = json_set(content, "runs", cJSON_CreateArray());
    g_autoptr(GPtrArray) open = invocation_open_submissions(invocation);
    FOR_EACH (const Submission, submission, open)
        if (submission->run_id)
            cJSON_AddItemToArray(runs, json_new_int(submission->run_id));
}

static char *describe(void *self)
{
    const OwnClaim *claim = self;
    g_autoptr(cJSON) content = cJSON_CreateObject();
    g_autofree char *who = g_strdup_printf("%s@%s", g_get_user_name(), g_get_host_name());
    json_set_text(content, "who", who);
    json_set_bool(content, "is_running", claim->is_running);
    json_set_bool(content, "has_ended", claim->has_ended);
    describe_work(claim, content);
    return json_print(content);
}

OwnClaim *own_claim_new(const Execution *execution, Claims *claims, const char *id)
{
    OwnClaim *claim = g_new(OwnClaim, 1);
    *claim = (OwnClaim){.execution = execution, .claims = claims, .id = g_strdup(id), .cancel_checked_at = clock_now()};
    claim->command = claim_begin_command(claims->project, id, &claim->mark);
    claim->lease = lease_new(claims->api, claims->folder, claim->command, describe, claim);
    return claim;
}

void own_claim_free(OwnClaim *claim)
{
    lease_free(claim->lease);
    call_free(claim->lapse_check);
    call_free(claim->cancel_check);
    fd_close(&claim->mark);
    g_clear_error(&claim->loss);
    g_free(claim->lapsed_name);
    g_free(claim->command);
    g_free(claim->id);
    g_free(claim);
}

static Call *start_status(const OwnClaim *claim, const char *path)
{
    loop_wake_at(claim->claims->api->loop, 0);
    return workspace_start_status(claim->claims->api, path);
}

static void look_for_cancel(OwnClaim *claim)
{
    Loop *loop = claim->claims->api->loop;
    if (claim->cancel_check && call_done(claim->cancel_check)) {
        claim->cancel_was_requested = call_wait(claim->cancel_check, NULL);
        g_clear_pointer(&claim->cancel_check, call_free);
        if (claim->cancel_was_requested)
            loop_interrupt(loop);
    }
    if (claim->cancel_was_requested || claim->cancel_check)
        return;
    if (loop_due(loop, claim->cancel_checked_at + CHECK_FOR_CANCEL_EVERY)) {
        g_autofree char *path = claim_cancel_path(claim->claims, claim->command);
        claim->cancel_check = start_status(claim, path);
        claim->cancel_checked_at = clock_now();
    }
}

static void lose(OwnClaim *claim)
{
    claim->loss = g_error_new(ERROR_DOMAIN, ERROR_DUPLICATE,
                              "this command was out of touch for so long that another took it for gone, and has run, "
                              "resumed or deployed since. See `databricks-run history --env %s`.",
                              claim->execution->invocation->env);
}

static void start_anew(OwnClaim *claim)
{
    g_clear_pointer(&claim->lapse_check, call_free);
    if (error_is(lease_failure(claim->lease), ERROR_NOT_FOUND)) { // the folder has been removed
        lose(claim);
        return;
    }
    if (!loop_due(claim->claims->api->loop, claim->restart_at))
        return;
    if (!claim->lapsed_name)
        claim->lapsed_name = g_strdup(lease_name(claim->lease));
    else if (!lease_failure(claim->lease))
        lease_discard(claim->lease, lease_name(claim->lease));
    claim->restart_at = clock_now() + RESTART_PAUSE;
    lease_start(claim->lease);
}

// Whoever goes past a claim that has expired removes it, and then looks again. So once our new file is there, either
// they will see that, or we see that the old one is gone.
static void check_lapsed_file(OwnClaim *claim)
{
    if (!claim->lapse_check && loop_due(claim->claims->api->loop, claim->restart_at - RESTART_PAUSE)) {
        g_autofree char *path = workspace_path(claim->claims->folder, claim->lapsed_name);
        claim->lapse_check = start_status(claim, path);
    }
    if (!claim->lapse_check || !call_done(claim->lapse_check))
        return;
    g_autoptr(Call) check = g_steal_pointer(&claim->lapse_check);
    g_autoptr(GError) cause = NULL;
    if (call_wait(check, &cause)) {
        lease_discard(claim->lease, claim->lapsed_name);
        g_clear_pointer(&claim->lapsed_name, g_free);
    } else if (error_is(cause, ERROR_NOT_FOUND)) {
        lose(claim);
    } else {
        claim->restart_at = clock_now() + 2 * RESTART_PAUSE;
    }
}

void own_claim_advance(OwnClaim *claim)
{
    if (!claim->is_running || claim->has_ended)
        return;
    look_for_cancel(claim);
    if (claim->loss || lease_is_starting(claim->lease))
        return;
    if (!lease_held(claim->lease))
        start_anew(claim);
    else if (claim->lapsed_name)
        check_lapsed_file(claim);
}

bool own_claim_holds(OwnClaim *claim)
{
    return !claim->loss && !claim->lapsed_name && lease_held(claim->lease);
}

const Step *own_claim_find_shared_step(const OwnClaim *claim, const Claim *other)
{
    g_autoptr(GHashTable) theirs = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(other->content, "steps"))
        g_hash_table_add(theirs, (char *)json_text_or(entry, NULL, ""));
    g_autoptr(GPtrArray) steps = invocation_steps_to_run(claim->execution->invocation);
    FOR_EACH (const Step, step, steps) {
        g_autofree char *hash = step_hash(other->id, step);
        if (g_hash_table_contains(theirs, hash))
            return step;
    }
    return NULL;
}

void own_claim_end(OwnClaim *claim, bool must_stay)
{
    claim->has_ended = true;
    bool has_runs = invocation_count(claim->execution->invocation, status_is_open) > 0;
    if (!claim->loss && (has_runs || must_stay)) {
        lease_leave(claim->lease);
        return;
    }
    if (claim->lapsed_name)
        lease_discard(claim->lease, claim->lapsed_name);
    if (lease_withdraw(claim->lease))
        claim_forget_command(claim->claims->project, claim->command);
}
