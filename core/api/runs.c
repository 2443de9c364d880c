#include "api/runs.h"

#include "base/text.h"

#include <string.h>

#define OUTPUT_WAIT (SLOWEST_ANSWER + 10 * SECOND)

static const char *life_cycle(const cJSON *run)
{
    return json_text_or(run, "state.life_cycle_state", json_text_or(run, "status.state", "UNKNOWN"));
}

bool run_has_ended(const cJSON *run)
{
    return text_in(life_cycle(run), "TERMINATED SKIPPED INTERNAL_ERROR");
}

const char *run_state(const cJSON *run)
{
    if (!run_has_ended(run))
        return life_cycle(run);
    if (json_get(run, "state.life_cycle_state"))
        return json_text_or(run, "state.result_state", life_cycle(run));
    const char *code = json_text_or(run, "status.termination_details.code", life_cycle(run));
    // Here only the message tells the time limit from the platform's other reasons to cancel.
    if (streq(code, "CANCELED") && strstr(json_text_or(run, "status.termination_details.message", ""), "timed out"))
        return "TIMEDOUT";
    return streq(code, "USER_CANCELED") ? "CANCELED" : code;
}

bool run_succeeded(const cJSON *run)
{
    return streq(life_cycle(run), "TERMINATED") && streq(run_state(run), "SUCCESS");
}

const char *run_message(const cJSON *run)
{
    const char *queued = json_text_or(run, "status.queue_details.message", NULL);
    return json_text_or(run, "state.state_message", json_text_or(run, "status.termination_details.message", queued));
}

const char *run_hint(const cJSON *run, const char *error)
{
    // A sign is a termination code, or part of the error.
    static const struct {
        const char *sign, *hint;
    } hints[] = {
        {"InputWidgetNotDefined", "Pass the widget with --param KEY=VALUE, or under `parameters` in the overlay."},
        {"ModuleNotFoundError", "Install the package with %pip in the notebook. Or list it under `task: {libraries: "
                                "[...]}` on a cluster, and in `submit: {environments: [...]}` on serverless. "
                                "A module of your own is deployed only if it is below scopes.notebooks.path."},
        {"TABLE_OR_VIEW_NOT_FOUND", "Check the catalog, and that the notebook that writes the table has run."},
        {"INSUFFICIENT_PERMISSIONS", "The identity that runs the notebook lacks a Unity Catalog grant."},
        {"UNAUTHORIZED_ERROR", "The identity needs CAN RUN on the notebook and CAN ATTACH TO on the cluster."},
        {"RESOURCE_NOT_FOUND", "Check that the notebook is deployed and that the cluster exists."},
        {"LIBRARY_INSTALLATION_ERROR", "A library failed to install: see the cluster's Libraries tab."},
        {"DRIVER_ERROR", "The driver stopped, often for lack of memory: collect less, or use a larger driver."},
        {"CLUSTER_TERMINATED_BY_USER", "Someone stopped the cluster during the run."},
        {"MAX_SPARK_CONTEXTS_EXCEEDED", "Too many notebooks are attached to the cluster: lower -j, or detach some."},
        {"WORKSPACE_RUN_LIMIT_EXCEEDED", "The workspace is at its limit of active runs: try again later."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
        if (json_is(run, "status.termination_details.code", hints[i].sign) || (error && strstr(error, hints[i].sign)))
            return hints[i].hint;
    return NULL;
}

GHashTable *run_latest_tasks(const cJSON *run)
{
    GHashTable *latest = g_hash_table_new(g_str_hash, g_str_equal);
    cJSON *task;
    cJSON_ArrayForEach (task, json_get(run, "tasks")) {
        const char *key = json_text_or(task, "task_key", "");
        if (json_int(task, "attempt_number") >= json_int(g_hash_table_lookup(latest, key), "attempt_number"))
            g_hash_table_insert(latest, (char *)key, task);
    }
    return latest;
}

char *run_path(gint64 run_id)
{
    return g_strdup_printf("/api/2.2/jobs/runs/get?run_id=%" G_GINT64_FORMAT, run_id);
}

Call *run_start_output(Api *api, gint64 task_run_id)
{
    g_autoptr(GString) url = g_string_new("/api/2.2/jobs/runs/get-output");
    url_add_int(url, "run_id", task_run_id);
    return api_start(api, &(Request){.url = url->str, .deadline = clock_now() + clock_from_wall(OUTPUT_WAIT)});
}

void run_work_init(RunWork *run_work, gint64 run_id)
{
    run_work->path = run_path(run_id);
    run_work->body = cJSON_CreateObject();
    json_set_int(run_work->body, "run_id", run_id);
    run_work->work = (Work){run_work->path, "/api/2.2/jobs/runs/cancel", run_work->body, .ended = run_has_ended};
}

void run_work_clear(RunWork *run_work)
{
    g_free(run_work->path);
    cJSON_Delete(run_work->body);
}
