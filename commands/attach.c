// attach: follow an invocation that another command began.
#include "run/attach.h"
#include "report/ci_reports.h"
#include "report/report.h"

static char *find_latest(History *history, GError **error)
{
    if (!history_lock(history, error))
        return NULL;
    history_unlock(history);
    if (!history_check_undamaged(history, error))
        return NULL;
    const char *id = index_last_planned(history->index);
    return id ? g_strdup(id) : fail_null(error, ERROR_USAGE, "nothing has been run in this project yet");
}

static bool attach(Cli *cli, GError **error)
{
    g_autoptr(History) history = ci_reports_begin(error) ? cli_history(cli, true, error) : NULL;
    if (!history)
        return false;
    g_autofree char *id = cli_operand(cli, 0) ? g_strdup(cli_operand(cli, 0)) : find_latest(history, error);
    g_autoptr(Invocation) recorded = id ? cli_load_invocation(cli, history, id, error) : NULL;
    if (!recorded)
        return false;

    Report report = {cli, .jobs = 1};
    Context context = {cli_loop(cli), cli->user, cli->settings, report_observe, &report};
    RunOptions options = {.profile = common_args.profile, .role = common_args.role};
    g_autoptr(Invocation) invocation = invocation_new();
    bool ok = invocation_attach(&(Pickup){&context, &options, history}, id, invocation, error);
    if (report.begun) {
        report_end(&report, invocation);
        ci_reports_write(cli, invocation);
    }
    return ok;
}

static const Option options[] = {{.shared = &role_option}, {0}};

const Command attach_command = {
    "attach",
    "follow an invocation to its end, without starting anything",
    "[ID]",
    {options, report_options},
    "databricks-run --env dev --pipeline --no-wait\n"
    "databricks-run attach\n",
    attach,
};
