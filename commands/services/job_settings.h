// The settings of a job that is to be created: from a file, or from a selection of notebooks and its graph.
#pragma once

#include "cli/cli.h"

// The body of jobs/create, by the options of `jobs create`. `file` and `name` may be NULL.
cJSON *read_job_settings(Cli *cli, const char *file, const char *name, GError **error);
