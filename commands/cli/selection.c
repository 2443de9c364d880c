#include "cli/selection.h"

#include "run/preparation.h"

const Option selection_options[] = {
    {"pipeline", 0, NULL, "the whole project, in order"},
    {"layer", 0, "LAYER", "one layer, such as bronze; repeats", true},
    {"notebook", 0, "NOTEBOOK", "one notebook, below workspace_path or absolute; repeats", true},
    {"select", 0, "NOTEBOOK", "only these, by name or glob: 'x+' adds what follows from x, '+x' what it needs", true},
    {"exclude", 0, "NOTEBOOK", "leave these out, by name or glob", true},
    {"param", 0, "KEY=VALUE", "a widget's value; repeats", true},
    {0},
};

const Option compute_options[] = {
    {"cluster", 'c', "ID|NAME", "run on this all-purpose cluster"},
    {"serverless", 0, NULL, "run on serverless compute"},
    {"timeout", 0, "TIME", "the limit for each notebook: seconds, or 90s, 30m, 2h; 0 for none (default: 1h)"},
    {0},
};

bool cli_run_options(Cli *cli, RunOptions *options, GError **error)
{
    GPtrArray *notebooks = cli_values(cli, "notebook");
    g_ptr_array_extend(notebooks, cli->operands, NULL, NULL);
    *options = (RunOptions){
        .selection = {notebooks, cli_values(cli, "layer"), cli_flag(cli, "pipeline"), cli_values(cli, "select"),
                      cli_values(cli, "exclude")},
        .overrides = {.parameters = cli_pairs(cli, "param", error),
                      .timeout = -1,
                      .compute = {g_strdup(cli_value(cli, "cluster")), NULL, cli_flag(cli, "serverless")}},
        .profile = cli_value(cli, "profile"),
        .role = cli_value(cli, "role"),
        .yes = cli_flag(cli, "yes"),
        .no_start = cli_flag(cli, "no-start"),
        .dry_run = cli_flag(cli, "dry-run"),
        .deploy = cli_flag(cli, "deploy"),
        .force = cli_flag(cli, "force"),
        .keep_going = cli_flag(cli, "keep-going"),
        .resume = cli_flag(cli, "resume"),
        .changed = cli_flag(cli, "changed"),
        .single_run = cli_flag(cli, "single-run"),
        .no_wait = cli_flag(cli, "no-wait"),
    };
    gint64 retries = -1, jobs = 0;
    bool ok = options->overrides.parameters && cli_duration(cli, "timeout", &options->overrides.timeout, error) &&
              cli_number(cli, "retries", 0, 100, &retries, error) && cli_number(cli, "jobs", 1, 1000, &jobs, error);
    options->overrides.retries = (int)retries;
    options->jobs = (int)jobs;
    return ok;
}

void run_options_clear(RunOptions *options)
{
    run_settings_clear(&options->overrides);
}

Invocation *cli_plan(Cli *cli, bool with_compute, GError **error)
{
    g_auto(RunOptions) options = {0};
    if (!cli_run_options(cli, &options, error) || !cli_settings(cli, error))
        return NULL;
    options.selection.pipeline |= options.selection.notebooks->len == 0 && options.selection.layers->len == 0;
    options.dry_run = true;
    Context context = {cli_loop(cli), cli->user, cli->settings};
    g_autoptr(Engine) engine =
        options_resolve(&options, cli->settings, error) ? engine_new(&context, &options, error) : NULL;
    g_autoptr(Invocation) invocation = invocation_new();
    Sources *sources;
    g_autoptr(Plan) plan = engine ? plan_tasks(&context, &options, engine, invocation, &sources, error) : NULL;
    if (!plan || (with_compute && !engine->check(engine, invocation->tasks, error)))
        return NULL;
    return g_steal_pointer(&invocation);
}
