// `pipelines`: declarative pipelines and their updates.
#include "api/pipelines.h"
#include "services/service.h"

static struct {
    GPtrArray *refresh, *full_refresh_tables, *reset_checkpoints;
    bool full_refresh, validate_only;
} args;

static char *latest_state(const cJSON *updates)
{
    return g_strdup(json_text(cJSON_GetArrayItem(updates, 0), "state"));
}

static char *latest_id(const cJSON *updates)
{
    return g_strdup(json_text(cJSON_GetArrayItem(updates, 0), "update_id"));
}

static char *kind_of_update(const cJSON *update)
{
    bool full = json_true(update, "full_refresh") || cJSON_GetArraySize(json_get(update, "full_refresh_selection")) > 0;
    if (json_true(update, "validate_only"))
        return g_strdup("validation");
    return g_strdup(full ? "full refresh" : "refresh");
}

static char *mode_of(const cJSON *spec)
{
    return g_strconcat(json_true(spec, "continuous") ? "continuous, " : "triggered, ",
                       json_true(spec, "development") ? "development" : "production", NULL);
}

static const TableColumn columns[] = {
    {"PIPELINE", "pipeline_id"},
    {"NAME", "name"},
    {"STATE", "state"},
    {"LAST UPDATE", "latest_updates", latest_state},
    {0},
};

static const TableColumn fields[] = {
    {"Pipeline", "pipeline_id"},
    {"Name", "name"},
    {"State", "state"},
    {"Mode", "spec", mode_of},
    {"Catalog", "spec.catalog"},
    {"Schema", "spec.schema"},
    {"Creator", "creator_user_name"},
    {"Last update", "latest_updates", latest_id},
    {"Its state", "latest_updates", latest_state},
    {0},
};

static const TableColumn update_columns[] = {
    {"UPDATE", "update_id"},        {"STATE", "state"}, {"CREATED", "creation_time", column_time},
    {"KIND", NULL, kind_of_update}, {"CAUSE", "cause"}, {0},
};

static const TableColumn update_fields[] = {
    {"Update", "update_id"},
    {"Pipeline", "pipeline_id"},
    {"State", "state"},
    {"Created", "creation_time", column_time},
    {"Cause", "cause"},
    {"URL", "url"},
    {0},
};

static bool list_updates(Cli *cli, GError **error)
{
    g_autoptr(cJSON) pipeline = resolve_operand(cli, KIND_PIPELINE, error);
    if (!pipeline)
        return false;
    g_autoptr(Pager) pager = pipeline_updates(cli->api, json_text(pipeline, "pipeline_id"));
    return show_list(update_columns, pager, error);
}

static void show_update(Cli *cli, const char *pipeline_id, cJSON *update)
{
    g_autofree char *url = update_url(cli->api, pipeline_id, json_text_or(update, "update_id", ""));
    json_set_text(update, "url", url);
    show_object(update_fields, update);
}

static bool get(Cli *cli, GError **error)
{
    g_autoptr(cJSON) pipeline = resolve_operand(cli, KIND_PIPELINE, error);
    if (!pipeline)
        return false;
    if (!cli_operand(cli, 1)) {
        show_object(fields, pipeline);
        return true;
    }
    const char *pipeline_id = json_text(pipeline, "pipeline_id");
    g_autoptr(cJSON) update = update_get(cli->api, pipeline_id, cli_operand(cli, 1), error);
    if (!update)
        return false;
    show_update(cli, pipeline_id, update);
    if (json_is(update, "state", "FAILED")) {
        g_autofree char *explanation = update_explain(cli->api, pipeline_id, update);
        user_tell(cli->user, TONE_NOTE, "%s", explanation);
    }
    return true;
}

// The body of the request that starts an update.
static cJSON *read_update_options(GError **error)
{
    const struct {
        const char *option;
        const GPtrArray *values;
        const char *member;
    } selections[] = {
        {"refresh", args.refresh, "refresh_selection"},
        {"full-refresh-table", args.full_refresh_tables, "full_refresh_selection"},
        {"reset-checkpoint", args.reset_checkpoints, "reset_checkpoint_selection"},
    };
    g_autoptr(cJSON) options = cJSON_CreateObject();
    for (size_t i = 0; i < G_N_ELEMENTS(selections); i++) {
        if (selections[i].values->len == 0)
            continue;
        cJSON *names = option_names(selections[i].option, selections[i].values, error);
        if (!names)
            return NULL;
        json_set(options, selections[i].member, names);
    }
    if (args.full_refresh && options->child)
        return fail_null(error, ERROR_USAGE,
                         "--full-refresh resets every table, so it takes no selection. For some tables, use "
                         "--full-refresh-table.");
    if (args.full_refresh)
        json_set_bool(options, "full_refresh", true);
    if (args.validate_only)
        json_set_bool(options, "validate_only", true);
    return g_steal_pointer(&options);
}

static bool confirm_reset(Cli *cli, const char *label, GError **error)
{
    const char *loss = NULL;
    if (args.full_refresh)
        loss = "A full refresh empties every table";
    else if (args.full_refresh_tables->len > 0)
        loss = "A full refresh empties the chosen tables";
    else if (args.reset_checkpoints->len > 0)
        loss = "A checkpoint reset forgets the progress of the chosen flows";
    if (!loss || args.validate_only)
        return true;
    g_autofree char *question = g_strdup_printf("%s of %s, and reads the sources again. Go on?", loss, label);
    return confirm(cli, question, error);
}

static bool follow_update(Cli *cli, const cJSON *pipeline, const char *update_id, GError **error)
{
    const char *pipeline_id = json_text(pipeline, "pipeline_id");
    g_autofree char *url = update_url(cli->api, pipeline_id, update_id);
    user_tell(cli->user, TONE_NOTE, "Following update %s: %s", update_id, url);
    if (json_true(pipeline, "spec.continuous") && !args.validate_only)
        user_tell(cli->user, TONE_WARNING, "the pipeline is continuous, so the update goes on until it is stopped");
    g_autoptr(cJSON) update = update_wait(cli->api, pipeline_id, update_id, service_args.timeout, error);
    if (!update)
        return false;
    show_update(cli, pipeline_id, update);
    if (json_is(update, "state", "COMPLETED"))
        return true;
    g_autofree char *explanation = update_explain(cli->api, pipeline_id, update);
    return fail(error, ERROR_FAILED, "%s", explanation);
}

static bool start(Cli *cli, GError **error)
{

    g_autoptr(cJSON) options = read_update_options(error);
    if (!options)
        return false;
    g_autoptr(cJSON) pipeline = resolve_operand(cli, KIND_PIPELINE, error);
    if (!pipeline)
        return false;
    g_autofree char *label = kind_label(KIND_PIPELINE, pipeline), *kind = kind_of_update(options);
    if (!confirm_reset(cli, label, error))
        return false;
    const char *pipeline_id = json_text(pipeline, "pipeline_id");
    g_autoptr(cJSON) started = update_start(cli->api, pipeline_id, options, error);
    if (!started)
        return log_outcome(cli, *error, "START", "%s: %s", label, kind);
    if (should_follow())
        follow_update(cli, pipeline, json_text(started, "update_id"), error);
    else
        show_update(cli, pipeline_id, started);
    return log_outcome(cli, *error, "START", "%s: %s, update %s", label, kind, json_text(started, "update_id"));
}

static bool stop(Cli *cli, GError **error)
{

    g_autoptr(cJSON) pipeline = resolve_operand(cli, KIND_PIPELINE, error);
    if (!pipeline)
        return false;
    g_autofree char *label = kind_label(KIND_PIPELINE, pipeline);
    bool stopped = pipeline_stop(cli->api, json_text(pipeline, "pipeline_id"), error);
    if (stopped && !service_args.no_wait)
        stopped = pipeline_wait_idle(cli->api, &pipeline, service_args.timeout, error);
    if (stopped)
        show_object(fields, pipeline);
    return log_outcome(cli, *error, "STOP", "%s", label);
}

static const Option start_options[] = {
    {"refresh", 0, "TABLE", "update only these tables", .list = &args.refresh},
    {"full-refresh", 0, NULL, "empty every table, and compute it again", .flag = &args.full_refresh},
    {"full-refresh-table", 0, "TABLE", "the same for these tables only", .list = &args.full_refresh_tables},
    {"reset-checkpoint", 0, "FLOW", "read the sources of these flows (CATALOG.SCHEMA.FLOW) again, keeping their data",
     .list = &args.reset_checkpoints},
    {"validate-only", 0, NULL, "check the pipeline's code, and change no table", .flag = &args.validate_only},
    {"yes", 'y', NULL, "do not ask before a full refresh or a checkpoint reset", .flag = &service_args.yes},
    {0},
};

static const View listing = {KIND_PIPELINE, columns};

static const Command verbs[] = {
    {"list", "list pipelines", NULL, {list_options}, .run = run_listing, .data = &listing},
    {"updates", "list a pipeline's updates, newest first", "PIPELINE", {list_options}, .run = list_updates},
    {"get", "show a pipeline, or one of its updates", "PIPELINE [UPDATE]", .run = get},
    {"start",
     "start an update and follow it; fail unless it completes",
     "PIPELINE",
     {start_options, wait_options},
     .run = start},
    {"stop", "cancel the active update, and wait until it has ended", "PIPELINE", {wait_options}, .run = stop},
    {0},
};

const Command pipelines_command = {
    "pipelines",
    "list, start and stop declarative pipelines",
    .examples = "databricks-run pipelines start orders\n"
                "databricks-run pipelines start orders --full-refresh-table daily_totals --yes\n",
    .verbs = verbs,
};
