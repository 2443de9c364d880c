#include "cli/selection.h"

#include "run/run.h"

SelectionArgs selection_args = {.timeout = -1};

const Option selection_options[] = {
    {"pipeline", 0, NULL, "the whole project, in order", .flag = &selection_args.pipeline},
    {"layer", 0, "LAYER", "one layer, such as bronze; repeats", .list = &selection_args.layers},
    {"notebook", 0, "NOTEBOOK", "one notebook, below workspace_path or absolute; repeats",
     .list = &selection_args.notebooks},
    {"select", 0, "NOTEBOOK", "only these, by name or glob: 'x+' adds what follows from x, '+x' what it needs",
     .list = &selection_args.select},
    {"exclude", 0, "NOTEBOOK", "leave these out, by name or glob", .list = &selection_args.exclude},
    {"param", 0, "KEY=VALUE", "a widget's value; repeats", .pairs = &selection_args.parameters},
    {0},
};

const Option compute_options[] = {
    {"cluster", 'c', "ID|NAME", "run on this all-purpose cluster", .text = &selection_args.cluster},
    {"serverless", 0, NULL, "run on serverless compute", .flag = &selection_args.serverless},
    {"timeout", 0, "TIME", "the limit for each notebook: seconds, or 90s, 30m, 2h; 0 for none (default: 1h)",
     .duration = &selection_args.timeout},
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
