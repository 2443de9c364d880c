#include "engine/workspace/repair.h"

#include "api/job_runs.h"
#include "api/pages.h"
#include "base/each.h"
#include "base/error.h"

static char *history_path(gint64 run_id)
{
    g_autofree char *path = run_path(run_id);
    return g_strconcat(path, "&include_history=true", NULL);
}

char *repair_history_path(const cJSON *repair)
{
    return history_path(json_int(repair, "run_id"));
}

// 0 if there has been none.
static gint64 latest_repair_id(const cJSON *run)
{
    gint64 id = 0;
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(run, "repair_history"))
        if (json_is(entry, "type", "REPAIR"))
            id = json_int(entry, "id");
    return id;
}

bool repair_has_begun(const cJSON *repair, const cJSON *run)
{
    return latest_repair_id(run) != json_int(repair, "latest_repair_id");
}

bool repair_predates(const cJSON *repair, const cJSON *task)
{
    // A task that had never started might keep its id for its next attempt.
    if (!repair || !run_has_ended(task) || json_int(task, "end_time") > json_int(repair, "end_time"))
        return false;
    const cJSON *id;
    cJSON_ArrayForEach (id, json_get(repair, "task_run_ids"))
        if (json_int(id, NULL) == json_int(task, "run_id"))
            return true;
    return false;
}

static cJSON *describe_state(const cJSON *run, const Submission *start)
{
    cJSON *repair = cJSON_CreateObject();
    json_set_int(repair, "run_id", start->run_id);
    json_set_text(repair, "token", start->token);
    if (latest_repair_id(run))
        json_set_int(repair, "latest_repair_id", latest_repair_id(run));
    cJSON *tasks = json_set(repair, "tasks", cJSON_CreateArray());
    g_autoptr(cJSON) latest = run_tasks(run);
    const cJSON *task;
    cJSON_ArrayForEach (task, latest) {
        cJSON *entry = json_append_object(tasks);
        json_set_text(entry, "task_key", json_text_or(task, "task_key", ""));
        json_set_copy(entry, "depends_on", json_get(task, "depends_on"));
        json_set_text(entry, "existing_cluster_id", json_text(task, "existing_cluster_id"));
    }
    Millis end_time = json_int(run, "end_time");
    cJSON *ids = json_set(repair, "task_run_ids", cJSON_CreateArray());
    cJSON_ArrayForEach (task, json_get(run, "tasks")) {
        cJSON_AddItemToArray(ids, json_new_int(json_int(task, "run_id")));
        end_time = MAX(end_time, json_int(task, "end_time"));
    }
    json_set_int(repair, "end_time", end_time);
    return repair;
}

cJSON *repair_examine(Api *api, SavedJob *job, const Submission *start, GError **error)
{
    gint64 job_id;
    if (!saved_job_find(job, &job_id, error))
        return NULL;
    if (!job_id)
        return fail_null(error, ERROR_NOT_FOUND, "its job was deleted");
    g_autofree char *path = history_path(start->run_id);
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) run = pages_get_all(api, path, &cause);
    if (error_is(cause, ERROR_NOT_FOUND) || error_is(cause, ERROR_DENIED) || (run && json_int(run, "job_id") != job_id))
        return fail_null(error, ERROR_NOT_FOUND, "the workspace no longer has it, or its job was replaced");
    if (!run) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    if (!run_has_ended(run))
        return fail_null(error, ERROR_DUPLICATE,
                         "run %" G_GINT64_FORMAT " is active, as when someone is repairing it: %s\nWait for its end.",
                         start->run_id, json_text_or(run, "run_page_url", ""));
    g_autoptr(cJSON) repair = describe_state(run, start);
    if (cJSON_GetArraySize(json_get(repair, "tasks")) < 2)
        return fail_null(error, ERROR_NOT_FOUND, "it has only one task");
    return g_steal_pointer(&repair);
}

cJSON *repair_request(const Submission *submission)
{
    cJSON *body = cJSON_CreateObject();
    json_set_int(body, "run_id", json_int(submission->repair, "run_id"));
    json_set_copy(body, "latest_repair_id", json_get(submission->repair, "latest_repair_id"));
    cJSON *keys = json_set(body, "rerun_tasks", cJSON_CreateArray());
    FOR_EACH (const Attempt, attempt, submission->attempts)
        json_append_text(keys, attempt->step->task_key);
    return body;
}
