// attach and cancel: pick up an invocation that another command began.
#include "run/attach.h"
#include "report/ci_reports.h"
#include "report/report.h"

typedef bool (*Recovery)(const Context *context, const RunOptions *options, History *history, const char *id,
                         Invocation *invocation, GError **error);

static bool recover(Cli *cli, Recovery recovery, GError **error)
{
    g_autoptr(History) history = cli_history(cli, true, error);
    g_autofree char *id = history ? recovery_find(history, cli_operand(cli, 0), error) : NULL;
    g_autoptr(Invocation) recorded = id ? history_load(history, id, error) : NULL;
    if (!recorded)
        return false;
    const char *env = settings_env(cli->settings), *profile = common_args.profile;
    if (env && g_strcmp0(env, recorded->env) != 0)
        return fail(error, ERROR_USAGE,
                    "invocation %s is not from environment %s. Give the id of one that is: `databricks-run history "
                    "--env %s` lists them.",
                    id, env, env);
    g_autoptr(Settings) settings = settings_load(history->project, recorded->env, error);
    if (!settings)
        return false;

    Report report = {cli};
    Context context = {cli_loop(cli), cli->user, settings, report_observe, &report};
    RunOptions options = {.profile = profile ? profile : recorded->profile, .role = common_args.role};
    g_autoptr(Invocation) invocation = invocation_new();
    bool ok = recovery(&context, &options, history, id, invocation, error);
    if (report.begun) {
        report_end(&report, invocation);
        ci_reports_write(cli, invocation);
    }
    return ok;
}

static bool attach(Cli *cli, GError **error)
{
    return ci_reports_begin(error) && recover(cli, recovery_attach, error);
}

static bool cancel(Cli *cli, GError **error)
{
    return recover(cli, recovery_cancel, error);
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

const Command cancel_command = {
    "cancel",
    "stop an invocation and its runs",
    "[ID]",
    {options},
    "# the latest one\n"
    "databricks-run cancel\n"
    "databricks-run cancel 20270131-093000-250a1f\n",
    cancel,
};
