// Reads the command line into a Cli.
#pragma once

#include "cli/cli.h"

// After a failure the Cli still holds every option that could be read, so that --json is honoured.
bool parse_command_line(Cli *cli, int argc, char **argv, GError **error);
