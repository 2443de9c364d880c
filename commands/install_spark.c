// install-spark: what the local engine needs for Spark notebooks.
#include "cli/cli.h"
#include "engine/local/runner.h"

static bool install(Cli *cli G_GNUC_UNUSED, GError **error)
{
    if (!runner_install_spark(error))
        return false;
    g_autoptr(cJSON) done = cJSON_CreateObject();
    json_set_bool(done, "installed", true);
    if (common_args.json)
        print_json(done);
    return true;
}

const Command install_spark_command = {
    "install-spark",
    "install Spark and Delta Lake, for running notebooks on this machine",
    .examples = "databricks-run install-spark\n"
                "databricks-run --env dev --pipeline --local\n",
    .run = install,
};
