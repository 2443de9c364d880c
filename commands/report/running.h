// What `run` and `resume` share: the options that say how to run, and running with a report.
#pragma once

#include "cli/cli.h"
#include "history/invocation.h"
#include "run/options.h"

// -j, --deploy, --force, --dry-run, --changed, --retries, --keep-going, --separate-runs, -y, --no-start and --role.
extern const Option running_options[];

// Sets what those options say, and leaves the rest alone.
void running_read_options(RunOptions *options);
// Runs in the settings' environment, reports, and adds to an error how to go on.
bool running_run(Cli *cli, const Settings *settings, RunOptions *options, GError **error);
// Writes the reports of a command that did not get as far as running.
void running_refuse(Cli *cli, const GError *error);
// Adds to an error the command that continues the invocation.
void running_say_how_to_resume(const Invocation *invocation, GError **error);
