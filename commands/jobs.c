// `jobs`: saved jobs.
#include "api/jobs.h"
#include "api/runs.h"
#include "cli/selection.h"
#include "jobs_show.h"
#include "services/job_run.h"
#include "services/job_settings.h"

static struct {
    const char *name, *file, *idempotency_token;
    bool dry_run, replace;
    cJSON *parameters;
    GPtrArray *only;
} args;

static const TableColumn columns[] = {
    {"JOB", "job_id"},
    {"NAME", "settings.name"},
    {"CREATOR", "creator_user_name"},
    {"CREATED", "created_time", column_time},
    {0},
};

static char *describe_parameters(const cJSON *parameters)
{
    GString *text = g_string_new(NULL);
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, parameters)
        g_string_append_printf(text, "%s=%s ", json_text_or(parameter, "name", ""),
                               json_text_or(parameter, "default", ""));
    return g_string_free(text, false);
}

static const TableColumn fields[] = {
    {"Job", "job_id"},
    {"Name", "settings.name"},
    {"Creator", "creator_user_name"},
    {"Created", "created_time", column_time},
    {"Runs as", "run_as_user_name"},
    {"Schedule", "settings.schedule.quartz_cron_expression"},
    {"Parameters", "settings.parameters", describe_parameters},
    {"URL", "url"},
    {0},
};

static char *describe_needs(const cJSON *needs)
{
    GString *text = g_string_new(NULL);
    const cJSON *need;
    cJSON_ArrayForEach (need, needs)
        g_string_append_printf(text, "%s%s", json_text_or(need, "task_key", ""), need->next ? ", " : "");
    return g_string_free(text, false);
}

static const TableColumn task_columns[] = {
    {"TASK", "task_key"},
    {"NOTEBOOK", "notebook_task.notebook_path"},
    {"NEEDS", "depends_on", describe_needs},
    {0},
};

static void show_job(const cJSON *job)
{
    show_object(fields, job);
    if (json_get(job, "settings.tasks") && !common_args.json) {
        print("\n");
        table_print(task_columns, json_get(job, "settings.tasks"));
    }
}

static bool list(Cli *cli, GError **error)
{
    if (!cli_api(cli, error))
        return false;
    g_autoptr(Pager) pager = kind_list(cli->api, KIND_JOB, args.name);
    return show_list(columns, pager, error);
}

static bool get(Cli *cli, GError **error)
{
    g_autoptr(cJSON) job = resolve_operand(cli, KIND_JOB, error);
    if (job)
        show_job(job);
    return job != NULL;
}

static bool create(Cli *cli, GError **error)
{
    g_autoptr(cJSON) settings = read_job_settings(cli, args.file, args.name, error);
    if (settings && args.replace)
        json_set_text(settings, "tags." JOB_TAG, JOB_TAG_FOR_USER);
    if (settings && args.dry_run) {
        print_json(settings);
        return true;
    }
    if (!settings || !cli_api(cli, error))
        return false;
    g_autoptr(cJSON) job =
        args.replace ? job_create_or_replace(cli->api, settings, error) : job_create(cli->api, settings, error);
    if (!job)
        return log_outcome(cli, *error, "CREATE", "job %s", json_text_or(settings, "name", ""));
    g_autofree char *url = page_url(cli->api, "/jobs/%s", json_text(job, "job_id"));
    json_set_text(job, "url", url);
    json_set(job, "settings", g_steal_pointer(&settings));
    show_job(job);
    g_autofree char *label = kind_label(KIND_JOB, job);
    return log_outcome(cli, *error, json_true(job, "replaced") ? "UPDATE" : "CREATE", "%s", label);
}

static bool run_job(Cli *cli, GError **error)
{
    g_autoptr(cJSON) only = option_names("only", args.only, error);
    if (!only)
        return false;
    g_autoptr(cJSON) job = resolve_operand(cli, KIND_JOB, error);
    if (!job)
        return false;
    g_autofree char *label = kind_label(KIND_JOB, job);
    g_autoptr(cJSON) run = job_trigger(cli->api, job, &(Trigger){args.parameters, only, args.idempotency_token}, error);
    if (!run)
        return log_outcome(cli, *error, "RUN", "%s", label);
    g_autofree char *id = g_strdup(json_text(run, "run_id"));
    if (should_follow())
        follow_and_show_run(cli, &run, true, service_args.timeout, error);
    else
        show_run(run);
    return log_outcome(cli, *error, "RUN", "%s: run %s %s", label, id, run_has_ended(run) ? run_state(run) : "started");
}

static const Option name_options[] = {
    {"name", 0, "NAME", "only jobs with this whole name, in any case", .text = &args.name},
    {0},
};

static const Option create_options[] = {
    {"name", 0, "NAME", "the job's name (default: that in the file, or PROJECT-ENV and the layers)",
     .text = &args.name},
    {"file", 'f', "FILE", "take the job's settings from this JSON file; - is standard input", .text = &args.file},
    {"replace", 0, NULL, "if we have created a job of that name before, update it", .flag = &args.replace},
    {"dry-run", 0, NULL, "print the settings as JSON, and create nothing", .flag = &args.dry_run},
    {.shared = &role_option},
    {0},
};

static const Option run_options[] = {
    {"param", 0, "KEY=VALUE", "a job parameter, or if the job has none, a widget value for its notebooks",
     .pairs = &args.parameters},
    {"only", 0, "TASK", "run only these tasks; +TASK adds what it needs, TASK+ what follows from it",
     .list = &args.only},
    {"idempotency-token", 0, "TOKEN", "if a run was started with this token, follow that one and start no other",
     .text = &args.idempotency_token},
    {0},
};

static const Command verbs[] = {
    {"list", "list saved jobs", NULL, {name_options, list_options}, .run = list},
    {"get", "show a job and its tasks", "JOB", .run = get},
    {"show",
     "print a job of databricks.yml, or a job file, as it would be sent",
     "[JOB]",
     {jobs_show_options},
     .run = jobs_show},
    {"create",
     "save a selection of notebooks, or a JSON file, as a job",
     "[NOTEBOOK...]",
     {create_options, selection_options, compute_options},
     .run = create},
    {"run", "run a job and follow it; fail unless it succeeds", "JOB", {run_options, wait_options}, .run = run_job},
    {0},
};

const Command jobs_command = {
    "jobs",
    "list, create and run saved jobs",
    .examples = "databricks-run jobs run nightly --param day=2027-01-31\n"
                "databricks-run jobs create --env prod --pipeline --name nightly --replace\n",
    .verbs = verbs,
};
