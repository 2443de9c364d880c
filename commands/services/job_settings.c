#include "services/job_settings.h"

#include "api/jobs.h"
#include "base/each.h"
#include "cli/selection.h"
#include "engine/workspace/workspace_engine.h"
#include "run/dispatch/grouping.h"
#include "services/service.h"

#include <string.h>

static cJSON *from_file(const char *path, GError **error)
{
    g_autofree char *text = read_input(path, LARGEST_REQUEST, error);
    if (!text)
        return NULL;
    g_autoptr(cJSON) document = json_parse(text, strlen(text));
    if (!cJSON_IsObject(document))
        return fail_null(error, ERROR_USAGE, "%s is not a JSON object, such as {\"name\": ..., \"tasks\": [...]}",
                         path);
    // What `jobs get --json` printed will do as well.
    const cJSON *settings = json_get(document, "settings");
    return cJSON_Duplicate(cJSON_IsObject(settings) ? settings : document, true);
}

// "shop-prod", or "shop-prod-bronze"; NULL outside a project.
static char *default_name(const Cli *cli)
{
    if (!settings_env(cli->settings))
        return NULL;
    GString *name = g_string_new(NULL);
    g_string_printf(name, "%s-%s", settings_project_name(cli->settings), settings_env(cli->settings));
    FOR_EACH (const char, layer, selection_args.layers)
        g_string_append_printf(name, "-%s", layer);
    return g_string_free(name, false);
}

static cJSON *describe_plan(Cli *cli, const Engine *engine, const Plan *plan, GError **error)
{
    g_autoptr(cJSON) saved_job = NULL;
    if (!settings_object(cli->settings, "saved_job", &saved_job, error))
        return NULL;
    FOR_EACH (const LeftOut, left_out, plan->left_out)
        user_tell(cli->user, TONE_NOTE, "Left out: %s (%s)", left_out->name, left_out->reason);
    FOR_EACH (const char, note, plan->notes)
        user_tell(cli->user, TONE_NOTE, "%s", note);
    cJSON *settings = cJSON_CreateObject();
    g_autofree char *name = default_name(cli);
    json_set_text(settings, "name", name);
    g_autoptr(cJSON) from_plan = workspace_engine_describe_job(engine, plan);
    json_merge(settings, from_plan);
    json_merge(settings, saved_job);
    json_set_text(settings, "tags." JOB_TAG, JOB_TAG_FOR_USER);
    return settings;
}

static cJSON *from_selection(Cli *cli, GError **error)
{
    bool local;
    if (!cli_settings(cli, error) || !settings_local_engine(cli->settings, &local, error))
        return NULL;
    if (local)
        return fail_null(error, ERROR_USAGE, "a job lives in a workspace, but this environment has `engine: local`");
    g_auto(RunOptions) options = {0};
    g_autoptr(Invocation) invocation = invocation_new();
    g_autoptr(Engine) engine = cli_plan(cli, &options, invocation, error);
    if (!engine)
        return NULL;
    const Plan *plan = invocation->plan;
    if (plan->steps->len > MOST_TASKS_IN_A_RUN)
        return fail_null(error, ERROR_USAGE,
                         "a job has at most %d tasks, but %u notebooks are selected. Make a job of each layer.",
                         MOST_TASKS_IN_A_RUN, plan->steps->len);
    g_autoptr(cJSON) compute = engine->choose_compute(engine, plan->steps, error);
    return compute ? describe_plan(cli, engine, plan, error) : NULL;
}

cJSON *read_job_settings(Cli *cli, const char *file, const char *name, GError **error)
{
    const SelectionArgs *args = &selection_args;
    if (file && (cli_operand(cli, 0) || cli_any_given(cli, selection_options) || cli_any_given(cli, compute_options)))
        return fail_null(error, ERROR_USAGE,
                         "--file holds the whole job, so it takes no notebooks, parameters or compute");
    bool selects =
        cli_operand(cli, 0) || args->notebooks->len || args->layers->len || args->pipeline || args->select->len;
    if (!file && !selects)
        return fail_null(error, ERROR_USAGE,
                         "say what the job runs: notebooks, --layer NAME, --pipeline or --file FILE");
    cJSON *settings = file ? from_file(file, error) : from_selection(cli, error);
    if (settings)
        json_set_text(settings, "name", name);
    return settings;
}
