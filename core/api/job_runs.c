#include "api/job_runs.h"

#include "api/launch.h"
#include "api/trace.h"
#include "base/error.h"
#include "base/text.h"

#define MOST_EXPLAINED 10

char *runs_list_path(const RunFilter *filter)
{
    GString *url = g_string_new("/api/2.2/jobs/runs/list");
    url_add_int(url, "limit", RUNS_PAGE);
    if (filter->job_id)
        url_add_int(url, "job_id", filter->job_id);
    url_add(url, "active_only", filter->active ? "true" : NULL);
    url_add(url, "completed_only", filter->completed ? "true" : NULL);
    url_add(url, "run_type", filter->type);
    url_add(url, "expand_tasks", filter->with_tasks ? "true" : NULL);
    if (filter->since)
        url_add_int(url, "start_time_from", filter->since);
    if (filter->until)
        url_add_int(url, "start_time_to", filter->until);
    return g_string_free(url, false);
}

Pager *runs_list(Api *api, const RunFilter *filter)
{
    g_autofree char *path = runs_list_path(filter);
    return pager_new_retrying(api, path, "runs", NULL, filter->retry);
}

bool run_wait(Api *api, cJSON **run, bool cancels, Millis timeout, GError **error)
{
    if (run_has_ended(*run))
        return true;
    g_auto(RunWork) following;
    run_work_init(&following, json_int(*run, "run_id"));
    if (!cancels)
        following.work.cancel_path = NULL;
    g_autofree char *what =
        g_strdup_printf("run %s (%s)", json_text_or(*run, "run_id", "?"), json_text_or(*run, "run_page_url", "no URL"));
    return launch_follow(api, &following.work, what, run_state, timeout, run, error);
}

bool run_cancel(Api *api, const cJSON *run, GError **error)
{
    g_auto(RunWork) following;
    run_work_init(&following, json_int(run, "run_id"));
    return launch_stop(api, following.work.cancel_path, following.work.cancel_body, error);
}

cJSON *run_tasks(const cJSON *run)
{
    g_autoptr(GHashTable) latest = run_latest_tasks(run);
    cJSON *tasks = cJSON_CreateArray(), *task;
    cJSON_ArrayForEach (task, json_get(run, "tasks"))
        if (g_hash_table_lookup(latest, json_text_or(task, "task_key", "")) == task)
            cJSON_AddItemReferenceToArray(tasks, task);
    return tasks;
}

cJSON *task_output(Api *api, const cJSON *task, GError **error)
{
    g_autoptr(Call) call = run_start_output(api, json_int(task, "run_id"));
    return call_json(call, error);
}

static bool has_failed_itself(const cJSON *task)
{
    return !text_in(run_state(task), "SUCCESS SKIPPED EXCLUDED DISABLED UPSTREAM_FAILED UPSTREAM_CANCELED");
}

static void explain(Api *api, const cJSON *task, GError **error)
{
    g_autoptr(GError) unread = NULL;
    g_autoptr(cJSON) output = task_output(api, task, &unread);
    g_autofree char *reason = trace_as_plain_text(json_text_or(output, "error", run_message(task)));
    g_autofree char *whole_trace = trace_as_plain_text(json_text_or(output, "error_trace", NULL));
    g_autofree char *trace = trace_shorten(whole_trace, TRACE_LINES_SHOWN);
    error_append(error, "\nTask %s is %s%s%s", json_text_or(task, "task_key", "?"), run_state(task), reason ? ": " : "",
                 reason ? reason : "");
    if (unread)
        error_append(error, "Its output cannot be read: %s", unread->message);
    if (trace)
        error_append(error, "%s", trace);
}

bool run_check(Api *api, const cJSON *run, GError **error)
{
    if (run_succeeded(run))
        return true;
    const char *message = run_message(run);
    g_set_error(error, ERROR_DOMAIN, ERROR_FAILED, "run %s is %s%s%s", json_text_or(run, "run_id", "?"), run_state(run),
                message ? ": " : "", message ? message : "");
    g_autoptr(cJSON) tasks = run_tasks(run);
    int failed = 0;
    const cJSON *task;
    cJSON_ArrayForEach (task, tasks) {
        if (!has_failed_itself(task))
            continue;
        failed++;
        if (failed <= MOST_EXPLAINED)
            explain(api, task, error);
    }
    if (failed > MOST_EXPLAINED)
        error_append(error, "\n`databricks-run runs output %s` shows the other %d.", json_text_or(run, "run_id", "?"),
                     failed - MOST_EXPLAINED);
    return false;
}

cJSON *run_all_tasks(Api *api, const cJSON *run, GError **error)
{
    if (json_get(run, "tasks") && !json_true(run, "has_more"))
        return cJSON_Duplicate(json_get(run, "tasks"), true);
    g_autofree char *path = run_path(json_int(run, "run_id"));
    g_autoptr(Pager) pager = pager_new(api, path, "tasks", NULL);
    return pager_all(pager, error);
}
