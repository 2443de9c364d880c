// Shows what a deploy did, or would do.
#pragma once

#include "base/json.h"

// `description` is from deploy_describe().
void print_deploy(const cJSON *description, bool dry_run);
