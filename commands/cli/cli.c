#include "cli/cli.h"

#include "base/each.h"
#include "base/path.h"
#include "base/text.h"
#include "bundle/open.h"
#include "cli/signals.h"
#include "history/opslog.h"

void cli_clear(Cli *cli)
{
    signals_let_go();
    g_clear_pointer(&cli->api, api_free);
    g_clear_pointer(&cli->settings, settings_free);
    g_clear_pointer(&cli->bundle, bundle_free);
    g_clear_pointer(&cli->loop, loop_free);
    g_autoptr(GPtrArray) options = command_options(cli->command);
    FOR_EACH (const Option, option, options)
        option_release(option);
    g_clear_pointer(&cli->given, g_ptr_array_unref);
    g_clear_pointer(&cli->operands, g_ptr_array_unref);
}

bool cli_given(const Cli *cli, const void *destination)
{
    FOR_EACH (const GivenOption, given, cli->given)
        if (option_destination(given->option) == destination)
            return true;
    return false;
}

bool cli_any_given(const Cli *cli, const Option *rows)
{
    g_autoptr(GPtrArray) options = g_ptr_array_new();
    options_collect(options, rows);
    FOR_EACH (const Option, option, options)
        if (cli_given(cli, option_destination(option)))
            return true;
    return false;
}

const char *cli_operand(const Cli *cli, guint index)
{
    return index < cli->operands->len ? cli->operands->pdata[index] : NULL;
}

Loop *cli_loop(Cli *cli)
{
    if (!cli->loop) {
        cli->loop = loop_new();
        signals_interrupt(cli->loop);
    }
    return cli->loop;
}

static void heed_local_option(Cli *cli)
{
    if (cli->settings && common_args.local)
        settings_use_local_engine(cli->settings);
}

Settings *cli_settings(Cli *cli, GError **error)
{
    if (cli->settings)
        return cli->settings;
    // A bundle's target stands in for an environment, and gives the host and the profile.
    if ((common_args.env || common_args.local) && bundle_stands_alone(common_args.project))
        cli_bundle(cli, NULL, NULL, error);
    else
        cli->settings = settings_load(common_args.project, common_args.env, error);
    heed_local_option(cli);
    return cli->settings;
}

Bundle *cli_bundle(Cli *cli, const char *job_file, const cJSON *variables, GError **error)
{
    g_assert(!cli->settings);
    BundleRequest request = {common_args.project, common_args.env, job_file, variables};
    cli->bundle = bundle_open(&request, &cli->settings, error);
    heed_local_option(cli);
    return cli->bundle;
}

Api *cli_api(Cli *cli, GError **error)
{
    if (!cli->api && cli_settings(cli, error))
        cli->api = api_new(cli_loop(cli), cli->user, cli->settings, common_args.profile, error);
    return cli->api;
}

Api *cli_deploy_api(Cli *cli, GError **error)
{
    const Settings *settings = cli_settings(cli, error);
    bool local;
    if (!settings || !settings_require_env(settings, error) || !settings_local_engine(settings, &local, error))
        return NULL;
    if (local)
        return fail_null(error, ERROR_USAGE,
                         "environment '%s' has engine: local, which runs the sources where they are, so there is no "
                         "workspace to deploy to or compare with. Name another environment with --env.",
                         settings_env(settings));
    return cli_api(cli, error);
}

// Without a project, runs are recorded at the bundle's root or, for a job file, in some folder above it.
static char *find_record_outside_project(void)
{
    g_autofree char *project = settings_find_root(common_args.project);
    char *bundle = project ? NULL : bundle_find_root(common_args.project);
    if (project || bundle)
        return bundle;
    g_autofree char *folder = g_canonicalize_filename(common_args.project ? common_args.project : ".", NULL);
    while (!history_exists(folder))
        if (!path_go_up(&folder))
            return NULL;
    return g_steal_pointer(&folder);
}

History *cli_history(Cli *cli, bool writable, GError **error)
{
    g_autofree char *root = cli->settings ? NULL : find_record_outside_project();
    if (root) {
        cli->settings = settings_new_empty();
        settings_adopt_bundle(cli->settings, root, common_args.env, NULL);
    }
    if (!cli_settings(cli, error))
        return NULL;
    if (!settings_root(cli->settings))
        return fail_null(error, ERROR_USAGE, "there is no config/project.yaml here or above. Pass --project DIR.");
    return history_new(settings_root(cli->settings), cli->user, writable);
}

Invocation *cli_load_invocation(const Cli *cli, const History *history, const char *id, GError **error)
{
    g_autoptr(Invocation) invocation = history_load(history, id, READ_STATES, error);
    const char *env = settings_env(cli->settings);
    if (invocation && env && g_strcmp0(env, invocation->env) != 0)
        return fail_null(error, ERROR_USAGE,
                         "invocation %s is not from environment %s, but from %s. Leave out --env, or give another id: "
                         "`databricks-run history --env %s` lists them.",
                         id, env, invocation->env ? invocation->env : "none", env);
    return g_steal_pointer(&invocation);
}

void cli_log(Cli *cli, const char *action, const char *summary, bool ok)
{
    g_autofree char *redacted = cli->api ? http_redact(cli->api->http, summary) : g_strdup(summary);
    if (cli->settings)
        opslog_append(cli->settings, cli->user, common_args.role, action, redacted, ok);
}
