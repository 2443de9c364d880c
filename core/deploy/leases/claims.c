#include "deploy/leases/claims.h"

#include "api/job_runs.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/leases/lock.h"
#include "deploy/manifest.h"
#include "deploy/object_request.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

// As in run-20270131-093000-250a1f-5c1e9b70, after which a lease adds more.
#define COMMAND_PATTERN "^run-(\\d{8}-\\d{6}-[0-9a-f]{6})-[0-9a-f]{8}"
// A claim is in nobody's way until then, and its command may be on a laptop that sleeps.
#define ANCIENT_AFTER (24 * HOUR)
#define LARGEST_CLAIM (16 * MEGABYTE)

static void claim_free(Claim *claim)
{
    g_free(claim->name);
    g_free(claim->command);
    g_free(claim->id);
    g_free(claim);
}

Claims *claims_new(Api *api, const char *root, const char *project)
{
    Claims *claims = g_new(Claims, 1);
    *claims = (Claims){api, workspace_path(root, STATE_FOLDER), g_strdup(project), .watch = lease_watch_new(api)};
    claims->all = g_ptr_array_new_with_free_func((GDestroyNotify)claim_free);
    claims->contents = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    return claims;
}

void claims_free(Claims *claims)
{
    call_free(claims->listing);
    lease_watch_free(claims->watch);
    g_ptr_array_unref(claims->all);
    g_ptr_array_unref(claims->contents);
    cJSON_Delete(claims->active_runs);
    g_free(claims->manifest_stamp);
    g_free(claims->folder);
    g_free(claims->project);
    g_free(claims);
}

static char *mark_path(const char *project, const char *command)
{
    return g_build_filename(project, ".databricks-run", "claims", command, NULL);
}

char *claim_begin_command(const char *project, const char *id, Fd *mark)
{
    char *command = g_strdup_printf("run-%s-%08x", id, g_random_int());
    g_free(state_folder(project, "claims", NULL)); // makes it
    g_autofree char *path = mark_path(project, command);
    *mark = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (*mark >= 0 && flock(*mark, LOCK_EX) != 0)
        claim_forget_command(project, command); // without the lock, the file would say that it has ended
    return command;
}

void claim_forget_command(const char *project, const char *command)
{
    g_autofree char *path = mark_path(project, command);
    unlink(path);
}

static ClaimState find_state(Claims *claims, const Object *file, const char *command)
{
    g_autofree char *path = claims->project ? mark_path(claims->project, command) : NULL;
    g_auto(Fd) mark = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (mark >= 0)
        return flock(mark, LOCK_SH | LOCK_NB) == 0 ? CLAIM_LEFT : CLAIM_ATTENDED;
    static const ClaimState states[] = {
        [LEASE_UNPROVEN] = CLAIM_UNPROVEN, [LEASE_RENEWED] = CLAIM_ATTENDED, [LEASE_EXPIRED] = CLAIM_EXPIRED};
    return states[lease_watch_judge(claims->watch, file, claims->asked)];
}

static void take_claim(Claims *claims, const GRegex *pattern, const Object *file)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, file->name, 0, &match))
        return;
    Claim *claim = g_new(Claim, 1);
    *claim = (Claim){g_strdup(file->name), g_match_info_fetch(match, 0), g_match_info_fetch(match, 1)};
    claim->state = find_state(claims, file, claim->command);
    claim->is_ancient =
        file->modified_at > 0 && http_server_time(claims->api->http) - file->modified_at > ANCIENT_AFTER;
    g_ptr_array_add(claims->all, claim);
}

void claims_start_listing(Claims *claims)
{
    call_free(claims->listing);
    claims->asked = clock_now();
    claims->listing = workspace_start_listing(claims->api, claims->folder, "");
}

static void forget_listing(Claims *claims)
{
    g_ptr_array_set_size(claims->all, 0);
    g_ptr_array_set_size(claims->contents, 0);
    g_clear_pointer(&claims->active_runs, cJSON_Delete);
    g_clear_pointer(&claims->manifest_stamp, g_free);
    claims->is_deploying = false;
}

bool claims_list(Claims *claims, const Lease *own, GError **error)
{
    if (!claims->listing)
        claims_start_listing(claims);
    g_autoptr(Call) listing = g_steal_pointer(&claims->listing);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) files = workspace_finish_listing(listing, claims->folder, "", &cause);
    forget_listing(claims);
    claims->folder_exists = files != NULL;
    if (!files)
        return error_is(cause, ERROR_NOT_FOUND) || fail_with(error, &cause);
    g_autoptr(GRegex) pattern = g_regex_new(COMMAND_PATTERN, G_REGEX_RAW, 0, NULL);
    FOR_EACH (const Object, file, files) {
        if (streq(file->name, MANIFEST_FILE))
            claims->manifest_stamp = object_stamp(file);
        else if (g_str_has_prefix(file->name, LOCK_PREFIX))
            claims->is_deploying |= lease_watch_judge(claims->watch, file, claims->asked) != LEASE_EXPIRED;
        else if (!own || !lease_owns(own, file->name))
            take_claim(claims, pattern, file);
    }
    return true;
}

static bool take_content(Claims *claims, Claim *claim, const ObjectRequest *download, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) text = object_finish_download(download, claim->name, LARGEST_CLAIM, &cause);
    if (!text)
        return error_is(cause, ERROR_NOT_FOUND) || fail_with(error, &cause);
    cJSON *content = json_parse_bytes(text);
    g_ptr_array_add(claims->contents, content);
    claim->content = content;
    if (json_true(content, "has_ended"))
        claim->state = CLAIM_LEFT;
    return true;
}

bool claims_read(Claims *claims, GError **error)
{
    g_autoptr(GArray) downloads = object_requests_new(claims->all->len);
    for (guint i = 0; i < claims->all->len; i++) {
        g_autofree char *path = workspace_path(claims->folder, ((const Claim *)claims->all->pdata[i])->name);
        if (!object_download(&g_array_index(downloads, ObjectRequest, i), claims->api, path, FORMAT_FILE, error))
            return false;
    }
    for (guint i = 0; i < claims->all->len; i++)
        if (!take_content(claims, claims->all->pdata[i], &g_array_index(downloads, ObjectRequest, i), error))
            return false;
    return true;
}

bool claim_is_unattended(const Claim *claim)
{
    return claim->state == CLAIM_EXPIRED || claim->state == CLAIM_LEFT;
}

char *claim_describe(const Claim *claim)
{
    return g_strdup_printf("invocation %s of %s", claim->id, json_text_or(claim->content, "who", "someone else"));
}

char *claim_cancel_path(const Claims *claims, const char *command)
{
    return g_strdup_printf("%s/cancel-%s", claims->folder, command);
}

bool claims_remove(Claims *claims, const Claim *claim, GError **error)
{
    g_autofree char *path = workspace_path(claims->folder, claim->name);
    g_auto(ObjectRequest) request = {0};
    object_delete(&request, claims->api, path);
    g_autoptr(GError) cause = NULL;
    if (!object_request_finish(&request, "delete", path, &cause) && !error_is(cause, ERROR_NOT_FOUND))
        return fail_with(error, &cause);
    if (claims->project)
        claim_forget_command(claims->project, claim->command);
    return true;
}

// The claim has the ids of the runs that were known at its last renewal. A later run has the invocation's id in its
// name, or in its tasks' descriptions.
static bool is_run_of(const cJSON *run, const Claim *claim)
{
    const cJSON *id;
    cJSON_ArrayForEach (id, json_get(claim->content, "runs"))
        if (json_int(id, NULL) == json_int(run, "run_id"))
            return true;
    const cJSON *task = cJSON_GetArrayItem(json_get(run, "tasks"), 0);
    return strstr(json_text_or(run, "run_name", ""), claim->id) ||
           strstr(json_text_or(task, "description", ""), claim->id);
}

bool claims_remove_if_idle(Claims *claims, const Claim *claim, bool *is_active, GError **error)
{
    if (!claims->active_runs) {
        g_autoptr(Pager) listing = runs_list(claims->api, &(RunFilter){.active = true, .with_tasks = true});
        claims->active_runs = pager_all(listing, error);
    }
    if (!claims->active_runs)
        return false;
    *is_active = false;
    const cJSON *run;
    cJSON_ArrayForEach (run, claims->active_runs)
        *is_active |= is_run_of(run, claim);
    return *is_active || claims_remove(claims, claim, error);
}

bool claims_check_none(Api *api, const char *root, const char *project, GError **error)
{
    g_autoptr(Claims) claims = claims_new(api, root, project);
    if (!claims_list(claims, NULL, error) || !claims_read(claims, error))
        return false;
    FOR_EACH (const Claim, claim, claims->all) {
        g_autofree char *who = claim_describe(claim);
        if (!claim_is_unattended(claim))
            return fail(error, ERROR_REFUSED, "%s is under way in %s. Wait for it, or cancel it.", who, root);
    }
    return true;
}
