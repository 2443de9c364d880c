// deploy: makes the workspace folder match the local sources.
#include "deploy/deploy.h"
#include "deploy/origin.h"
#include "report/deploy_report.h"

static struct {
    bool dry_run, force;
} args;

static const Option options[] = {
    {"dry-run", 0, NULL, "show what would change, and change nothing", .flag = &args.dry_run},
    {"force", 0, NULL, "replace what was edited in the workspace, after saving a copy there", .flag = &args.force},
    {.shared = &role_option},
    {0},
};

static void report(Cli *cli, const Deploy *deploy, const GError *failure)
{
    bool dry_run = args.dry_run;
    g_autoptr(cJSON) description = deploy_describe(deploy);
    if (!common_args.json) {
        print_deploy(description, dry_run);
        if (dry_run)
            origin_tell(cli->user, deploy_origin(deploy));
        return;
    }
    json_set_text(description, "env", settings_env(cli->settings));
    const char *success = dry_run ? "planned" : "succeeded";
    json_set_text(description, "status", failure ? "failed" : success);
    json_set_text(description, "error", failure ? failure->message : NULL);
    print_json(description);
}

static bool run_deploy(Cli *cli, GError **error)
{
    Api *api = cli_deploy_api(cli, error);
    if (!api)
        return false;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Deploy) deploy = deploy_prepare(api, cli->settings, NULL, args.force, &failure);
    if (!args.dry_run && !error_is(failure, ERROR_USAGE)) {
        bool ok = deploy && deploy_apply(deploy, &(Deployer){settings_root(cli->settings)}, &failure);
        g_autofree char *summary = deploy ? deploy_summary(deploy) : g_strdup("notebooks: nothing deployed");
        cli_log(cli, "PUSH", summary, ok);
    }
    if (deploy)
        report(cli, deploy, failure);
    if (failure)
        return fail_with(error, &failure);
    return true;
}

const Command deploy_command = {
    .name = "deploy",
    .summary = "make the workspace folder match the local sources",
    .options = {options},
    .examples = "databricks-run deploy --env dev --dry-run\n"
                "databricks-run deploy --env dev\n"
                "# deploy, then run\n"
                "databricks-run --env prod --pipeline --deploy",
    .run = run_deploy,
};
