// Reads the command line into a Cli, and into the destinations of its options.
#pragma once

#include "cli/cli.h"

// Finds the command and its operands, and stores the flags, texts and lists. It stores them even when it fails, so
// that --json, --junit and --html apply to the report of a usage error.
bool parse_command_line(Cli *cli, int argc, char **argv, GError **error);
// Converts and stores the numbers, durations, times and pairs. It is a step of its own so that --help can come first.
bool parse_values(const Cli *cli, GError **error);
