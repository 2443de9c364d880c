// attach: follow an invocation that another command began.
#include "run/attach.h"
#include "base/each.h"
#include "base/text.h"
#include "cli/records.h"
#include "history/workspace_record.h"
#include "report/ci_reports.h"
#include "report/report.h"
#include "report/running.h"
#include "run/earlier/candidates.h"
#include "settings/known_secrets.h"

// The latest invocation. If that has ended and an earlier one is still running, then that is the one to follow.
static char *find_meant(Cli *cli, const Pickup *pickup, GError **error)
{
    g_autoptr(GPtrArray) under_way = invocations_under_way(pickup, NULL, error);
    if (!under_way || !history_check_undamaged(pickup->history, error))
        return NULL;
    g_autofree char *latest = g_strdup(index_last_planned(pickup->history->index));
    if (!latest)
        return fail_null(error, ERROR_USAGE, "nothing has been run in this project yet");
    FOR_EACH (const Invocation, invocation, under_way)
        if (streq(invocation->id, latest))
            return g_steal_pointer(&latest);
    if (!invocations_drop_ended(pickup, under_way, error))
        return NULL;
    if (under_way->len == 0)
        return g_steal_pointer(&latest);
    if (under_way->len == 1)
        return g_strdup(((const Invocation *)under_way->pdata[0])->id);
    g_autoptr(GPtrArray) secrets = secrets_known(cli->settings, common_args.profile);
    g_autofree char *lines = candidates_describe(under_way, "attach", secrets);
    return fail_null(error, ERROR_USAGE, "several invocations are under way. Choose one:\n%s", lines);
}

static bool attach(Cli *cli, GError **error)
{
    g_autoptr(History) history = ci_reports_begin(error) ? cli_history(cli, true, error) : NULL;
    if (!history || !cli_fetch_records(cli, history, RECORDS_FETCHED, cli_operand(cli, 0), error))
        return false;
    Context context = {cli_loop(cli), cli->user, cli->settings};
    RunOptions options = {.profile = common_args.profile, .role = common_args.role};
    Pickup pickup = {&context, &options, history};
    g_autofree char *id = cli_operand(cli, 0) ? g_strdup(cli_operand(cli, 0)) : find_meant(cli, &pickup, error);
    g_autoptr(Invocation) recorded = id ? cli_load_invocation(cli, history, id, error) : NULL;
    if (!recorded)
        return false;

    g_auto(Report) report = {cli, .jobs = 1};
    context.observe = report_observe;
    context.observer = &report;
    context.api = &report.api;
    g_autoptr(Invocation) invocation = invocation_new();
    bool ok = invocation_attach(&pickup, id, invocation, error);
    if (report.begun) {
        report_end(&report, invocation);
        ci_reports_write(cli, invocation);
    }
    if (!ok && error_is(*error, ERROR_FAILED))
        running_say_how_to_resume(invocation, error);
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
