// What the commands that deploy or compare share.
#pragma once

#include "cli/cli.h"

// cli_api(), for an environment that has a workspace to deploy to.
Api *cli_deploy_api(Cli *cli, GError **error);
// `description` is from deploy_describe().
void print_deploy(const cJSON *description, bool dry_run);
