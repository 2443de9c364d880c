// What the commands for the workspace's services share: finding, listing, showing, asking and logging.
#pragma once

#include "api/resolve.h"
#include "cli/cli.h"
#include "report/table.h"

// That of a SQL statement, and more than any JSON body may have.
#define LARGEST_REQUEST (16 * MEGABYTE)

extern const Option no_wait_option;
extern const Option list_options[]; // --limit
extern const Option wait_options[]; // --no-wait, --timeout and --role

// The destinations of those options, and of each command's --yes.
typedef struct {
    gint64 limit;
    Millis timeout; // 0: none
    bool no_wait, yes;
} ServiceArgs;
extern ServiceArgs service_args;

// The `run` of a verb that only lists, and of one that only shows what its operand names. Their `data` is a View.
typedef struct {
    Kind kind;
    const TableColumn *columns;
} View;
bool run_listing(Cli *cli, GError **error);
bool run_detail(Cli *cli, GError **error);

// What the first operand names. After a success cli->api is set.
cJSON *resolve_operand(Cli *cli, Kind kind, GError **error);
// Adds a listing to `items`, until that holds as many as --limit allows.
bool gather_list(Pager *pager, cJSON *items, GError **error);
// These print a table, or with --json the API's objects.
bool show_list(const TableColumn *columns, Pager *pager, GError **error);
void show_items(const TableColumn *columns, const cJSON *items);
void show_object(const TableColumn *columns, const cJSON *object);
// Copies a file to standard output.
bool show_file(Cli *cli, FILE *file, GError **error);

// The values of a repeating option, also split at commas, as an array of strings. `option` is for messages.
cJSON *option_names(const char *option, const GPtrArray *values, GError **error);
// The text of a file, or for "-" of standard input. Every failure is ERROR_USAGE.
char *read_input(const char *path, gsize limit, GError **error);
// Asks on a terminal, unless --yes was given; a script is not asked.
bool confirm(Cli *cli, const char *question, GError **error);
// False with --no-wait, unless a signal has come: following the work is what cancels it.
bool should_follow(void);
// Writes to ops.log, unless the command line or the configuration was wrong, and returns whether there was no failure.
bool log_outcome(Cli *cli, const GError *failure, const char *action, const char *format, ...) G_GNUC_PRINTF(4, 5);
