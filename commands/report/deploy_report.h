// The report of a deploy.
#pragma once

#include "cli/cli.h"

// `description` is from deploy_describe().
void print_deploy(const cJSON *description, bool dry_run);
