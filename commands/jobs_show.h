// `jobs show`: a declared job, as it would be sent.
#pragma once

#include "cli/cli.h"

extern const Option jobs_show_options[];
bool jobs_show(Cli *cli, GError **error);
