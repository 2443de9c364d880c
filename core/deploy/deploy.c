#include "deploy/deploy.h"

#include "api/git_folders.h"
#include "api/identity.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/apply.h"
#include "deploy/decide.h"
#include "deploy/future_sources.h"
#include "deploy/in_use.h"
#include "deploy/leaks.h"
#include "deploy/lost_header.h"
#include "deploy/origin.h"

// How often a deploy starts over: comparing, because another deploy was writing, or writing, because it lost its lock.
#define MOST_ATTEMPTS 4
#define WAIT_FOR_IDENTITY clock_from_wall(5 * SECOND)

struct Deploy {
    Comparison *comparison;
    char *id;
    bool force, applied;
    Call *identity; // who is deploying
};

void deploy_free(Deploy *deploy)
{
    g_clear_pointer(&deploy->comparison, comparison_free);
    call_free(deploy->identity);
    g_free(deploy->id);
    g_free(deploy);
}

// Sorts by time, and is fit to be a folder's name.
static char *new_id(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%dT%H%M%SZ");
    return g_strdup_printf("%s-%08x", time, g_random_int());
}

static bool compare_and_decide(Comparison *comparison, GError **error)
{
    if (!compare_with_workspace(comparison, error))
        return false;
    if (!decide_actions(comparison, error))
        return false;
    return refuse_deployed_ignored(comparison, error) && refuse_lost_headers(comparison, error);
}

// A Git folder is someone's checkout. Our files would be its uncommitted changes, and a pull would undo them.
static bool refuse_git_folder(const Comparison *comparison, GError **error)
{
    bool is_first_deploy = !comparison->manifest->project && !comparison->manifest_damaged;
    g_autofree char *git_folder = NULL;
    if (!is_first_deploy || comparison->is_bundle)
        return true;
    if (!git_folder_around(comparison->api, comparison->root, &git_folder, error))
        return false;
    if (!git_folder)
        return true;
    return fail(error, ERROR_REFUSED,
                "cannot deploy to %s: %s is a Git folder, whose files come from git.\n"
                "Set workspace_path to a folder outside it, or run what is there without deploying.",
                comparison->root, git_folder);
}

// Without the lock, what another deploy is writing can look like an edit. That deploy changes the manifest first,
// though, so a conflict is believed once two comparisons in a row have read the same manifest.
static bool compare_without_lock(Deploy *deploy, GError **error)
{
    Comparison *comparison = deploy->comparison;
    g_autoptr(Manifest) before = NULL;
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) cause = NULL;
        if (!compare_and_decide(comparison, error))
            return false;
        if (attempt == 1 && !refuse_git_folder(comparison, error))
            return false;
        if (deploy->force || refuse_conflicts(comparison, &cause))
            return true;
        if (attempt == MOST_ATTEMPTS || (before && manifest_equal(before, comparison->manifest)))
            return fail_with(error, &cause);
        g_clear_pointer(&before, manifest_free);
        before = g_steal_pointer(&comparison->manifest);
        comparison->listed_at = 0;
    }
}

// It takes the comparison.
static Deploy *prepare(Comparison *comparison, bool force, GError **error)
{
    g_autoptr(Deploy) deploy = g_new(Deploy, 1);
    *deploy = (Deploy){comparison, new_id(), .force = force};
    comparison->origin = origin_of_checkout(assembly_folder(comparison->assembly));
    if (!compare_without_lock(deploy, error))
        return NULL;
    if (!refuse_leaks(deploy->comparison, error))
        return NULL;
    return g_steal_pointer(&deploy);
}

Deploy *deploy_prepare(Api *api, const Settings *settings, const Sources *listed, bool force, GError **error)
{
    Comparison *comparison = comparison_of_sources(api, settings, error);
    if (comparison && listed && listed->listing)
        comparison_use_listing(comparison, listed->listing, listed->listed_at);
    return comparison ? prepare(comparison, force, error) : NULL;
}

Deploy *deploy_prepare_assembly(Api *api, Assembly *assembly, const Destination *destination, bool force,
                                GError **error)
{
    Comparison *comparison = comparison_of_assembly(api, assembly, destination, error);
    return comparison ? prepare(comparison, force, error) : NULL;
}

// One go at writing.
typedef struct {
    const Deployer *deployer;
    Claims *claims;
    bool is_resuming; // an earlier go lost its lock
    char *user;       // set if nothing was written, because this invocation is in the way
} DeployTry;

static void say_whether_awaited(const Deployer *deployer, bool awaits_deploy)
{
    if (!deployer->lease || *deployer->awaits_deploy == awaits_deploy)
        return;
    *deployer->awaits_deploy = awaits_deploy;
    lease_rewrite(deployer->lease);
}

// A token may be good for deploying, and not for asking whose it is.
static void name_deployer(Deploy *deploy)
{
    const cJSON *me = deploy->comparison->api->identity;
    if (deploy->identity && call_wait(deploy->identity, NULL))
        me = call_reply(deploy->identity)->json;
    json_set_text(deploy->comparison->origin, "by", json_text(me, "userName"));
}

// What was prepared may be out of date by now, so it is all decided again under the lock.
static bool apply_under_lock(Deploy *deploy, DeployTry *try, GError **error)
{
    Comparison *comparison = deploy->comparison;
    g_autofree char *folder = workspace_path(comparison->root, STATE_FOLDER);
    g_autofree char *last_writer = g_strdup(comparison->manifest->writer);
    g_autoptr(Lock) lock =
        lock_take(comparison->api, folder, comparison_has_folder(comparison, STATE_FOLDER), "deploy", error);
    if (!lock)
        return false;
    // These two travel beside the comparison.
    say_whether_awaited(try->deployer, false);
    claims_start_listing(try->claims);
    g_autoptr(GError) cause = NULL;
    if (!compare_and_decide(comparison, &cause) ||
        !in_use_find(try->claims, comparison, try->deployer->invocation, &try->user, &cause)) {
        if (error_is(cause, ERROR_INTERRUPTED))
            loop_acknowledge(comparison->api->loop);
        return fail_with(error, &cause);
    }
    const char *writer = comparison->manifest->writer;
    bool another_has_written = writer && !streq(writer, last_writer) && !streq(writer, deploy->id);
    if (try->is_resuming && another_has_written)
        return fail(error, ERROR_REFUSED,
                    "this deploy lost its lock and another has taken over %s, so it stopped writing", comparison->root);
    if (!deploy->force && !refuse_conflicts(comparison, error))
        return false;
    if (try->user)
        return true;
    name_deployer(deploy);
    comparison->listed_at = 0;
    if (!apply_actions(comparison, lock, deploy->id, error))
        return false;
    return !try->deployer->lease || lease_wait_for_rewrite(try->deployer->lease, error);
}

bool deploy_apply(Deploy *deploy, const Deployer *deployer, GError **error)
{
    const Comparison *comparison = deploy->comparison;
    if (!comparison->api->identity)
        deploy->identity =
            api_start(comparison->api, &(Request){.url = WHO_AM_I, .deadline = clock_now() + WAIT_FOR_IDENTITY});
    deploy->applied = true;
    g_autoptr(Claims) claims = claims_new(comparison->api, comparison->root, deployer->project);
    Millis deadline = clock_now() + LONGEST_LOCK_WAIT;
    for (int lost_locks = 0;;) {
        DeployTry try = {deployer, claims, .is_resuming = lost_locks > 0};
        g_autoptr(GError) cause = NULL;
        bool ok = apply_under_lock(deploy, &try, &cause);
        g_autofree char *user = try.user;
        if (ok && !user)
            return true;
        say_whether_awaited(deployer, true);
        if (ok) { // the lock is free meanwhile, for the runs and deploys that are in nobody's way
            user_tell(comparison->api->user, TONE_NOTE, "Waiting for %s.", user);
            if (!in_use_wait(claims, comparison, deployer->invocation, deadline, error))
                return false;
            continue;
        }
        lost_locks++;
        if (!error_is(cause, ERROR_CONFLICT) || lost_locks == MOST_ATTEMPTS)
            return fail_with(error, &cause);
        user_tell(comparison->api->user, TONE_WARNING, "%s; starting over", cause->message);
    }
}

// These three tell what has been done or, before deploy_apply(), what is planned.
static bool counts_as_uploaded(const Deploy *deploy, const DeployEntry *entry)
{
    return deploy->applied ? entry->uploaded : entry->action == ACTION_UPLOAD;
}

static bool counts_as_removed(const Deploy *deploy, const DeployEntry *entry)
{
    if (deploy->applied)
        return entry->removed;
    return entry->action == ACTION_REMOVE && entry_has_content(entry);
}

static char *saved_copy(const Deploy *deploy, const DeployEntry *entry)
{
    if (deploy->applied)
        return g_strdup(entry->copy);
    return needs_copy(entry) ? copy_path(deploy->comparison, entry, deploy->id) : NULL;
}

cJSON *deploy_describe(const Deploy *deploy)
{
    cJSON *description = cJSON_CreateObject();
    json_set_text(description, "workspace_path", deploy->comparison->root);
    cJSON *uploaded = json_set(description, "uploaded", cJSON_CreateArray());
    cJSON *removed = json_set(description, "removed", cJSON_CreateArray());
    cJSON *saved = json_set(description, "saved", cJSON_CreateArray());
    cJSON *left = json_set(description, "left", cJSON_CreateArray());
    gint64 unchanged = 0;
    FOR_EACH (const DeployEntry, entry, deploy->comparison->entries) {
        if (counts_as_uploaded(deploy, entry))
            json_append_text(uploaded, entry->name);
        else if (counts_as_removed(deploy, entry))
            json_append_text(removed, entry->name);
        else if (entry->action == ACTION_DISOWN)
            json_append_text(left, entry->name);
        else if (entry->action == ACTION_KEEP)
            unchanged++;
        g_autofree char *copy = saved_copy(deploy, entry);
        if (copy)
            json_append_text(saved, copy);
    }
    json_set_int(description, "unchanged", unchanged);
    return description;
}

const cJSON *deploy_origin(const Deploy *deploy)
{
    return deploy->comparison->manifest->origin;
}

char *deploy_summary(const Deploy *deploy)
{
    g_autoptr(cJSON) description = deploy_describe(deploy);
    return g_strdup_printf("%s: %d uploaded, %d removed, %s unchanged",
                           deploy->comparison->is_bundle ? "files" : "notebooks",
                           cJSON_GetArraySize(json_get(description, "uploaded")),
                           cJSON_GetArraySize(json_get(description, "removed")), json_text(description, "unchanged"));
}

Sources *deploy_sources(Deploy *deploy, Sources *workspace)
{
    return future_sources_new(deploy->comparison, deploy->id, workspace);
}

bool deploy_has_source(const Deploy *deploy, const char *name)
{
    return assembly_find(deploy->comparison->assembly, name) != NULL;
}
