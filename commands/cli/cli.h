// What a command is given: its arguments, and the project and workspace on demand.
#pragma once

#include "api/api.h"
#include "base/error.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "history/history.h"

struct Cli {
    const Command *group; // where the command is a verb, the first word; else NULL
    const Command *command;
    GHashTable *values;  // by option name: a GPtrArray of the values given
    GPtrArray *operands; // char *
    char **argv;
    User *user;
    // Made by the functions below.
    Loop *loop;
    Settings *settings;
    Api *api;
};

void cli_clear(Cli *cli);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cli, cli_clear)

bool cli_flag(const Cli *cli, const char *name);
const char *cli_value(const Cli *cli, const char *name); // NULL if it was not given
GPtrArray *cli_values(const Cli *cli, const char *name); // char *; borrowed, and never NULL
const char *cli_operand(const Cli *cli, guint index);    // NULL past the last
// These three leave their result alone if the option was not given.
bool cli_number(const Cli *cli, const char *name, gint64 least, gint64 most, gint64 *number, GError **error);
bool cli_duration(const Cli *cli, const char *name, Millis *duration, GError **error);
bool cli_time(const Cli *cli, const char *name, Millis *epoch,
              GError **error); // a date, a time, or "2h" for 2 hours ago
// The KEY=VALUE pairs of a repeating option, as an object of strings.
cJSON *cli_pairs(const Cli *cli, const char *name, GError **error);

// All three are borrowed. From the first use of the loop, signals interrupt it and no longer end the process.
Loop *cli_loop(Cli *cli);
Settings *cli_settings(Cli *cli, GError **error);
Api *cli_api(Cli *cli, GError **error);
// The project's history, which the caller owns; an error outside a project.
History *cli_history(Cli *cli, bool writable, GError **error);

// Writes to ops.log, if there is a project.
void cli_log(Cli *cli, const char *action, const char *summary, bool ok);
