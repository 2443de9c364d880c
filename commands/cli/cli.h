// What a command is given: its arguments, and the project and workspace on demand.
#pragma once

#include "api/api.h"
#include "base/error.h"
#include "bundle/bundle.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "history/history.h"

// An option as it stands on the command line.
typedef struct {
    const Option *option;
    const char *typed; // "" for a flag
} GivenOption;

struct Cli {
    const Command *group; // where the command is a verb, the first word; else NULL
    const Command *command;
    GPtrArray *given;    // GivenOption, in the order typed
    GPtrArray *operands; // char *
    char **argv;
    User *user;
    // Made by the functions below.
    Loop *loop;
    Bundle *bundle;
    Settings *settings;
    Api *api;
};

void cli_clear(Cli *cli);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cli, cli_clear)

// Whether the option with this destination was given, as in cli_given(cli, &args.timeout).
bool cli_given(const Cli *cli, const void *destination);
// Whether any of an array of options was given.
bool cli_any_given(const Cli *cli, const Option *rows);
// NULL past the last.
const char *cli_operand(const Cli *cli, guint index);

// All three are borrowed. From the first use of the loop, signals interrupt it and no longer end the process.
Loop *cli_loop(Cli *cli);
Settings *cli_settings(Cli *cli, GError **error);
Api *cli_api(Cli *cli, GError **error);
// cli_api(), for an environment that has a workspace to deploy to.
Api *cli_deploy_api(Cli *cli, GError **error);
// The project's history, which the caller owns; an error outside a project.
History *cli_history(Cli *cli, bool writable, GError **error);

// An invocation without its results. It is an error if --env was given, and it is from another environment.
Invocation *cli_load_invocation(const Cli *cli, const History *history, const char *id, GError **error);

// Writes to ops.log, if there is a project.
void cli_log(Cli *cli, const char *action, const char *summary, bool ok);
// Opens the bundle or the job file (which may be NULL), and the settings with it. Those must not have been loaded yet.
Bundle *cli_bundle(Cli *cli, const char *job_file, const cJSON *variables, GError **error);
