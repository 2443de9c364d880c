// A command and its options, described once for parsing, help, completion and the man page.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Cli Cli;

typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding): in the order that a row reads best
    const char *name;
    char letter;       // or 0
    const char *value; // the placeholder, or NULL for a flag. ENV, LAYER, NOTEBOOK, FILE and DIR are completed.
    const char *help;
    bool repeats;
} Option;

// Arrays of options and of verbs end with an empty element.
typedef struct Command Command;
struct Command {
    const char *name;
    const char *summary;
    const char *operands;     // "NAME", "[ID]", "SOURCE TARGET", "[NOTEBOOK...]" or NULL; it also fixes their number
    const Option *options[4]; // groups, so that commands can share some
    const char *examples;     // command lines and "# comments", a line each
    // It prints the result; main() prints the error, unless its message is empty, and turns it into the exit code.
    bool (*run)(Cli *cli, GError **error);
    const Command *verbs; // the second word; where there is also `run`, it is optional
    const void *data;     // for a `run` that serves several commands
};

// All of them, ending with NULL. The first is the default.
extern const Command *const commands[];
// What every command takes.
extern const Option common_options[];
// For those that write to ops.log.
#define ROLE_OPTION \
    { \
        "role", 0, "NAME", "who to name in ops.log (default: $DATABRICKS_RUN_ROLE, else cli)" \
    }

// A command's own options (Option), and then the common ones.
GPtrArray *command_options(const Command *command);
