#include "engine/workspace/run_search.h"

#include "api/job_runs.h"
#include "api/workspace.h"
#include "base/each.h"
#include "base/error.h"
#include "engine/workspace/request.h"

#define OUR_TYPE "SUBMIT_RUN"
// How far the server's clock may be from ours.
#define CLOCK_SKEW (15 * MINUTE)
// How long a submit may still be on its way, and then missing from the listings, when its sender is gone.
#define SUBMIT_IN_TRANSIT (5 * SECOND)

struct RunSearch {
    Api *api;
    char *token;
    Millis submitted_at, began, next_try;
    Retry retry;
    Pager *pager;
    bool completed; // which of the two listings it is in; a run can only move from the first to the second
};

RunSearch *run_search_new(Api *api, const char *token, Millis submitted_at, Retry retry)
{
    RunSearch *search = g_new(RunSearch, 1);
    *search = (RunSearch){api, g_strdup(token), MIN(submitted_at, clock_epoch()), clock_now(), .retry = retry};
    return search;
}

void run_search_free(RunSearch *search)
{
    pager_free(search->pager);
    g_free(search->token);
    g_free(search);
}

static Pager *start_listing(const RunSearch *search)
{
    RunFilter filter = {
        .type = OUR_TYPE, .active = !search->completed, .completed = search->completed, .retry = search->retry};
    if (search->completed) {
        filter.since = MAX(search->submitted_at - CLOCK_SKEW, 0);
        filter.until = search->submitted_at + RETRY_LONG_LIMIT + CLOCK_SKEW;
    }
    return runs_list(search->api, &filter);
}

bool run_search_advance(RunSearch *search, gint64 *id, GError **error)
{
    while (loop_due(search->api->loop, search->next_try)) {
        if (!search->pager)
            search->pager = start_listing(search);
        if (!pager_ready(search->pager))
            break;
        cJSON *run;
        bool ok = pager_next(search->pager, &run, error);
        if (run && submission_is_ours(run, search->token) && (*id = json_int(run, "run_id")))
            break;
        if (run)
            continue;
        g_clear_pointer(&search->pager, pager_free);
        search->completed = ok && !search->completed;
        if (search->completed)
            continue;
        search->next_try = clock_now() + SECOND / 4;
        loop_wake_at(search->api->loop, search->next_try);
        if (!ok)
            return false;
        if (clock_now() - search->began > SUBMIT_IN_TRANSIT)
            return fail(error, ERROR_NOT_FOUND, "its submit never arrived");
    }
    return true;
}

Pager *twins_start_listing(Api *api)
{
    g_autofree char *active = runs_list_path(&(RunFilter){.type = OUR_TYPE, .active = true});
    g_autofree char *path = g_strconcat(active, "&expand_tasks=true", NULL);
    return pager_new(api, path, "runs", NULL);
}

static bool check_run(Api *api, const cJSON *run, GHashTable *by_path, GError **error)
{
    // A listing holds a hundred tasks of a run at most.
    g_autoptr(cJSON) all = NULL;
    if (json_true(run, "has_more") || !json_get(run, "tasks")) {
        g_auto(RunWork) whole = {0};
        run_work_init(&whole, json_int(run, "run_id"));
        g_autoptr(Pager) pager = pager_new(api, whole.path, "tasks", NULL);
        if (!(all = pager_all(pager, error)))
            return false;
    }
    const cJSON *entry;
    cJSON_ArrayForEach (entry, (all ? all : json_get(run, "tasks"))) {
        const char *path = workspace_plain_path(json_text_or(entry, "notebook_task.notebook_path", ""));
        const Task *task = g_hash_table_lookup(by_path, path);
        if (!task || run_has_ended(entry) || (task->token && submission_is_ours(run, task->token)))
            continue;
        g_autofree char *digest = parameters_digest(json_get(entry, "notebook_task.base_parameters"));
        const char *id = json_text_or(run, "run_id", "");
        if (g_str_equal(digest, task->parameters_digest))
            return fail(error, ERROR_REFUSED,
                        "%s is already running with the same parameters, as run %s %s\n"
                        "If it came from this project, add --resume to follow it. Otherwise wait for it, or stop it "
                        "with `databricks-run runs cancel %s`.",
                        task->name, id, json_text_or(run, "run_page_url", ""), id);
    }
    return true;
}

bool twins_check(Api *api, Pager *listing, const GPtrArray *tasks, GError **error)
{
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Task, task, tasks)
        g_hash_table_insert(by_path, (char *)workspace_plain_path(task->path), task);
    for (cJSON *run; pager_next(listing, &run, error);) {
        if (!run)
            return true;
        if (submission_is_ours(run, NULL) && !check_run(api, run, by_path, error))
            return false;
    }
    g_prefix_error(error, "cannot list the active runs: ");
    return false;
}
