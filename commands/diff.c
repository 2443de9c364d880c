// diff: shows how the workspace folder differs from the local sources.
#include "cli/cli.h"
#include "deploy/diff/differences.h"

#include <string.h>

static void print_difference(const cJSON *difference)
{
    if (json_text(difference, "conflict"))
        print_styled(STYLE_WARN, "# %s %s: deploying needs --force\n", json_text(difference, "name"),
                     json_is(difference, "conflict", "edited") ? "was edited in the workspace"
                                                               : "is not on record as deployed from here");
    const char *diff = json_text(difference, "diff");
    print_data(diff, strlen(diff));
}

static bool run_diff(Cli *cli, GError **error)
{
    Api *api = cli_deploy_api(cli, error);
    g_autoptr(cJSON) differences = api ? differences_find(api, cli->settings, error) : NULL;
    if (!differences)
        return false;
    int count = cJSON_GetArraySize(differences);
    if (common_args.json) {
        print_json(differences);
    } else {
        const cJSON *difference;
        cJSON_ArrayForEach (difference, differences)
            print_difference(difference);
    }
    if (count > 0) // the differences have been shown, so only the exit code is left to give
        return fail(error, ERROR_FAILED, "%s", "");
    user_tell(cli->user, TONE_NOTE, "The workspace matches the sources.");
    return true;
}

const Command diff_command = {
    .name = "diff",
    .summary = "show how the workspace folder differs from the local sources",
    .examples = "# exit 1 if there are differences\n"
                "databricks-run diff --env prod",
    .run = run_diff,
};
