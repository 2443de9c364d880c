// resume: continue an invocation that failed or was stopped, with the selection and the flags that it recorded.
#include "base/text.h"
#include "cli/records.h"
#include "cli/selection.h"
#include "history/workspace_record.h"
#include "report/ci_reports.h"
#include "report/running.h"
#include "run/attach.h"
#include "run/earlier/candidates.h"
#include "run/earlier/recall.h"
#include "settings/known_secrets.h"

static struct {
    bool only_remaining;
} args;

static const Option options[] = {
    {"only-remaining", 0, NULL, "run only what is left, even if an earlier success no longer stands",
     .flag = &args.only_remaining},
    {"param", 0, "KEY=VALUE", "a parameter that held a credential, and so was not recorded; repeats",
     .pairs = &selection_args.parameters},
    {"var", 0, "KEY=VALUE", "the same for a variable of a bundle", .pairs = &selection_args.variables},
    {0},
};

// What was left to the server may have succeeded since, and is then no candidate.
static bool catch_up(Cli *cli, History *history, GError **error)
{
    Context context = {cli_loop(cli), cli->user, cli->settings};
    RunOptions run_options = {.profile = common_args.profile, .role = common_args.role};
    Pickup pickup = {&context, &run_options, history};
    g_autoptr(GPtrArray) under_way = invocations_under_way(&pickup, settings_env(cli->settings), error);
    return under_way && invocations_drop_ended(&pickup, under_way, error);
}

static bool is_latest(const History *history, const char *id)
{
    g_autoptr(GPtrArray) ids = history_ids(history);
    return ids->len > 0 && streq(ids->pdata[ids->len - 1], id);
}

static char *find_only_unfinished(Cli *cli, History *history, GError **error)
{
    g_autoptr(GPtrArray) secrets = secrets_known(cli->settings, common_args.profile);
    ResumeQuery query = {settings_env(cli->settings), .parameters = selection_args.parameters, .secrets = secrets};
    // Whoever has just failed with --local means that invocation, and may have no workspace in reach.
    g_autofree char *here = candidates_find_unfinished(history, &query, NULL);
    if (here && is_latest(history, here) && cli_ran_locally(history, here))
        return g_steal_pointer(&here);
    if (!cli_fetch_records(cli, history, RECORDS_FETCHED, NULL, error))
        return NULL;
    char *id = candidates_find_unfinished(history, &query, NULL);
    if (id)
        return id;
    if (history->writable && !catch_up(cli, history, error))
        return NULL;
    return candidates_find_unfinished(history, &query, error);
}

static Invocation *find_invocation(Cli *cli, bool dry_run, GError **error)
{
    g_autoptr(History) history = cli_history(cli, !dry_run, error);
    const char *given = cli_operand(cli, 0);
    if (!history || (given && !cli_fetch_records(cli, history, 0, given, error)))
        return NULL;
    g_autofree char *id = given ? g_strdup(given) : find_only_unfinished(cli, history, error);
    return id ? cli_load_invocation(cli, history, id, error) : NULL;
}

static bool resume(Cli *cli, GError **error)
{
    g_auto(RunOptions) wanted = {.reuse = {.resume = true, .only_remaining = args.only_remaining}};
    cli_run_options(NULL, &wanted);
    running_read_options(&wanted);

    g_autoptr(Invocation) recorded = ci_reports_begin(error) ? find_invocation(cli, wanted.dry_run, error) : NULL;
    g_autoptr(cJSON) variables = recorded ? command_variables(recorded, selection_args.variables, error) : NULL;
    g_autoptr(Bundle) bundle = NULL;
    g_autoptr(Settings) settings = NULL;
    if (variables)
        bundle = command_open_project(recorded, settings_root(cli->settings), variables, &settings, error);
    if (!settings || !command_recall(recorded, settings, &wanted, error)) {
        running_refuse(cli, *error);
        return false;
    }
    wanted.bundle = bundle;
    wanted.selection.variables = variables->child ? variables : NULL;
    wanted.reuse.id = recorded->id;
    return running_run(cli, settings, &wanted, error);
}

const Command resume_command = {
    "resume",
    "continue an invocation that failed or was stopped",
    "[ID]",
    {options, running_options, compute_options, report_options},
    "# the only unfinished one\n"
    "databricks-run resume\n"
    "# with the fix that you made here\n"
    "databricks-run resume 20270131-093000-250a1f --deploy\n",
    resume,
    .refuse = running_refuse,
};
