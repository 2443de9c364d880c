// The command table, and the one place where an error becomes a message and an exit code.
#include "cli/ci_reports.h"
#include "cli/help.h"
#include "cli/parse.h"

#include <signal.h>

#define COMMANDS(X) \
    X(run) \
    X(deploy) \
    X(diff) X(graph) X(attach) X(cancel) X(history) X(init) X(doctor) X(config) X(clusters) X(jobs) X(runs) \
        X(pipelines) X(sql) X(warehouses) X(catalog) X(files) X(workspace) X(api) X(watch) X(export) X(completion) \
            X(complete) X(man)
#define DECLARE(n) __attribute__((weak)) const Command n##_command = {#n, "not built yet"};
#define ROW(n) &n##_command,
COMMANDS(DECLARE)
const Command *const commands[] = {COMMANDS(ROW) NULL};

static bool dispatch(Cli *cli, GError **error)
{
    if (cli_flag(cli, "version"))
        print("databricks-run %s\n", VERSION);
    else if (cli_flag(cli, "help"))
        help_print(cli->group, cli->command);
    else
        return cli->command->run(cli, error);
    return true;
}

int main(int argc, char **argv)
{
    // A closed pipe or a file at its size limit must not end us with a run under way.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    g_auto(Cli) cli = {0};
    g_autoptr(GError) error = NULL;
    bool parsed = parse_command_line(&cli, argc, argv, &error);
    cli.user = terminal_user(cli_flag(&cli, "verbose"));
    if (parsed)
        dispatch(&cli, &error);
    else
        ci_reports_refuse(&cli, error);
    if (error && *error->message) {
        terminal_error(error->message);
        if (cli_flag(&cli, "json") && !terminal_has_printed()) {
            g_autoptr(cJSON) document = cJSON_CreateObject();
            json_set_text(document, "status", "failed");
            json_set_text(document, "error", error->message);
            print_json(document);
        }
    }
    g_autoptr(GError) unwritten = NULL;
    if (!terminal_flush(&unwritten))
        terminal_error(unwritten->message);
    return error_exit_code(error ? error : unwritten, cli_signal());
}
