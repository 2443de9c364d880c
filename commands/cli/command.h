// A command, described once for parsing, help, completion and the man page.
#pragma once

#include "cli/option.h"

typedef struct Cli Cli;

// Arrays of verbs end with an empty element.
typedef struct Command Command;
struct Command {
    const char *name;
    const char *summary;
    const char *operands;     // "NAME", "[ID]", "SOURCE TARGET", "[NOTEBOOK...]" or NULL; it also fixes their number
    const Option *options[6]; // groups, so that commands can share some
    const char *examples;     // command lines and "# comments", a line each
    // It prints the result; main() prints the error, unless its message is empty, and turns it into the exit code.
    bool (*run)(Cli *cli, GError **error);
    const Command *verbs; // the second word; where there is also `run`, it is optional
    const void *data;     // for a `run` that serves several commands
    // Optional. When an option's value is wrong, it is called in place of `run`, to write the command's reports.
    void (*refuse)(Cli *cli, const GError *error);
};

// All of them, ending with NULL. The first is the default.
extern const Command *const commands[];
// Each heading of --help, with the first of the commands that stand under it. It ends with an empty element.
typedef struct {
    const char *title;
    const Command *first;
} CommandHeading;
extern const CommandHeading command_headings[];

// What every command takes.
extern const Option common_options[];
// --role, for the commands that write to ops.log.
extern const Option role_option;
// --local, for the commands that the local engine can serve.
extern const Option local_option;
typedef struct {
    const char *env, *project, *profile, *role;
    bool local, json, verbose, help, version;
} CommonArgs;
extern CommonArgs common_args;

// NULL if there is none of that name.
const Command *command_find(const char *name);
const Command *command_find_verb(const Command *command, const char *name);
// Whether help and completion leave it out.
bool command_is_hidden(const Command *command);
// Both are arrays of const Option: a command's own options, and those followed by the common ones.
GPtrArray *command_own_options(const Command *command);
GPtrArray *command_options(const Command *command);
