#include "run/run_search.h"

#include "api/runs.h"
#include "api/workspace.h"
#include "base/each.h"
#include "base/error.h"
#include "run/submission.h"

#define OUR_RUNS "/api/2.2/jobs/runs/list?run_type=SUBMIT_RUN&limit=24"
// How far the server's clock may be from ours.
#define CLOCK_SKEW (15 * MINUTE)
// How long a submit may still be on its way, and then missing from the listings, when its sender is gone.
#define SUBMIT_IN_TRANSIT (5 * SECOND)

struct RunSearch {
    Api *api;
    char *token;
    Millis submitted_at, began, next_try;
    Pager *pager;
    bool completed; // which of the two listings it is in; a run can only move from the first to the second
};

RunSearch *run_search_new(Api *api, const char *token, Millis submitted_at)
{
    RunSearch *search = g_new(RunSearch, 1);
    *search = (RunSearch){api, g_strdup(token), MIN(submitted_at, clock_epoch()), clock_now()};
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
    g_autoptr(GString) url = g_string_new(OUR_RUNS);
    url_add(url, search->completed ? "completed_only" : "active_only", "true");
    if (search->completed) {
        url_add_int(url, "start_time_from", MAX(search->submitted_at, CLOCK_SKEW) - CLOCK_SKEW);
        url_add_int(url, "start_time_to", search->submitted_at + PATIENCE_LONG + CLOCK_SKEW);
    }
    return pager_new(search->api, url->str, "runs", NULL);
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
    return pager_new(api, OUR_RUNS "&active_only=true&expand_tasks=true", "runs", NULL);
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
