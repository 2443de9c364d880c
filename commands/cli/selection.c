#include "cli/selection.h"

#include "base/path.h"
#include "base/text.h"
#include "bundle/open.h"
#include "run/planning.h"

#define MOST_JOBS_SHOWN 40

SelectionArgs selection_args = {.timeout = -1};

const Option selection_options[] = {
    {"pipeline", 0, NULL, "the whole project, in order", .flag = &selection_args.pipeline},
    {"layer", 0, "LAYER", "one layer, such as bronze; repeats", .list = &selection_args.layers},
    {"notebook", 0, "NOTEBOOK", "one notebook, below workspace_path or absolute; repeats",
     .list = &selection_args.notebooks, .topic = TOPIC_CHOOSING},
    {"select", 0, "NOTEBOOK", "only these, by name or glob: 'x+' adds what follows from x, '+x' what it needs",
     .list = &selection_args.select, .topic = TOPIC_CHOOSING},
    {"exclude", 0, "NOTEBOOK", "leave these out, by name or glob", .list = &selection_args.exclude,
     .topic = TOPIC_CHOOSING},
    {"param", 0, "KEY=VALUE", "a widget's value; repeats", .pairs = &selection_args.parameters},
    {.shared = &local_option},
    {0},
};

const Option job_options[] = {
    {"job", 0, "JOB", "a job of databricks.yml, by key or name, or a job file; --env is the bundle's target",
     .text = &selection_args.job},
    {"var", 0, "KEY=VALUE", "the value of one of the bundle's variables; repeats", .pairs = &selection_args.variables,
     .topic = TOPIC_CHOOSING},
    {0},
};

const Option compute_options[] = {
    {"cluster", 'c', "ID|NAME", "run on this all-purpose cluster", .text = &selection_args.cluster,
     .topic = TOPIC_COMPUTE},
    {"serverless", 0, NULL, "run on serverless compute", .flag = &selection_args.serverless, .topic = TOPIC_COMPUTE},
    {"timeout", 0, "TIME", "the limit for each notebook: seconds, or 90s, 30m, 2h; 0 for none (default: 1h)",
     .duration = &selection_args.timeout, .topic = TOPIC_FAILURES},
    {0},
};

static GPtrArray *copy_list(GPtrArray *list)
{
    return list ? g_ptr_array_copy(list, NULL, NULL) : g_ptr_array_new();
}

void cli_run_options(const GPtrArray *operands, RunOptions *options)
{
    const SelectionArgs *args = &selection_args;
    GPtrArray *notebooks = copy_list(args->notebooks);
    if (operands)
        g_ptr_array_extend(notebooks, (GPtrArray *)operands, NULL, NULL);
    options->selection = (Selection){notebooks, copy_list(args->layers), args->pipeline, copy_list(args->select),
                                     copy_list(args->exclude)};
    if (cJSON_GetArraySize(args->variables) > 0)
        options->selection.variables = args->variables;
    options->overrides = (RunSettings){
        .parameters = args->parameters ? cJSON_Duplicate(args->parameters, true) : cJSON_CreateObject(),
        .timeout = args->timeout,
        .retries = -1,
        .compute = {g_strdup(args->cluster), NULL, args->serverless},
    };
    options->profile = common_args.profile;
    options->role = common_args.role;
}

void run_options_clear(RunOptions *options)
{
    const Selection *selection = &options->selection;
    const GPtrArray *lists[] = {selection->notebooks, selection->layers, selection->select, selection->exclude};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (lists[i])
            g_ptr_array_unref((GPtrArray *)lists[i]);
    run_settings_clear(&options->overrides);
}

static const char *only_job(const Bundle *bundle, GError **error)
{
    g_autoptr(GPtrArray) keys = bundle_jobs(bundle);
    if (keys->len == 1)
        return keys->pdata[0];
    g_autofree char *list = text_join(keys, ", ", MOST_JOBS_SHOWN);
    return fail_null(error, ERROR_USAGE, "this is a bundle with %u jobs. Name one with --job%s%s", keys->len,
                     keys->len ? ": " : ".", list);
}

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, G_CSET_DIGITS)];
}

// A job file is recorded by its path from the project's root, so that it can be resumed from anywhere.
static const char *name_job(Cli *cli, const char *typed, GError **error)
{
    if (!typed)
        return only_job(cli->bundle, error);
    if (!cli->bundle->is_job_file)
        return typed;
    g_autofree char *path = g_canonicalize_filename(typed, NULL);
    g_autofree char *relative = path_relative(settings_root(cli->settings), path);
    return tree_keep(cli->bundle->nodes, relative);
}

bool cli_choose_project(Cli *cli, bool no_selection, RunOptions *options, GError **error)
{
    const char *typed = selection_args.job;
    if (typed && is_number(typed))
        return fail(
            error, ERROR_USAGE,
            "--job takes a job of databricks.yml, or a job file. To run %s notebooks at once, use --jobs %s. For "
            "a job in the workspace, use `databricks-run jobs run %s`.",
            typed, typed, typed);
    const Selection *selection = &options->selection;
    bool chooses_tasks =
        no_selection || selection->pipeline || selection->select->len > 0 || selection->exclude->len > 0;
    if (!typed && !(chooses_tasks && bundle_stands_alone(common_args.project)))
        return cli_settings(cli, error) != NULL;
    if (!cli_bundle(cli, typed && names_job_file(typed) ? typed : NULL, selection_args.variables, error))
        return false;
    options->bundle = cli->bundle;
    options->selection.job = name_job(cli, typed, error);
    return options->selection.job != NULL;
}

Engine *cli_plan(Cli *cli, RunOptions *options, Invocation *invocation, GError **error)
{
    cli_run_options(cli->operands, options);
    if (!cli_settings(cli, error))
        return NULL;
    Selection *selection = &options->selection;
    if (selection->notebooks->len == 0 && selection->layers->len == 0)
        selection->pipeline = true;
    return plan_selection(&(Context){cli_loop(cli), cli->user, cli->settings}, options, invocation, error);
}
