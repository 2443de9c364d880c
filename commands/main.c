// The command table, and the one place where an error becomes a message and an exit code.
#include "cli/help.h"
#include "cli/parse.h"
#include "cli/signals.h"
#include "report/ci_reports.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

extern const Command run_command, deploy_command, diff_command, graph_command, resume_command, attach_command,
    cancel_command, history_command, logs_command, clean_command, init_command, doctor_command, config_command,
    clusters_command, jobs_command, runs_command, pipelines_command, sql_command, warehouses_command, catalog_command,
    files_command, workspace_command, api_command, watch_command, export_command, completion_command, complete_command,
    man_command, install_spark_command;

// clang-format off
const Command *const commands[] = {
    &run_command, &resume_command, &logs_command, &deploy_command, &diff_command, &history_command, &cancel_command,
    &attach_command,
    &init_command, &doctor_command, &config_command, &graph_command, &clean_command, &install_spark_command,
    &completion_command,
    &sql_command, &jobs_command, &runs_command, &clusters_command, &pipelines_command, &warehouses_command,
    &catalog_command, &files_command, &workspace_command, &api_command,
    &watch_command, &export_command,
    &complete_command, &man_command, NULL,
};
// clang-format on

const CommandHeading command_headings[] = {
    {"Everyday commands", &run_command},
    {"Commands that set up and explain a project", &init_command},
    {"Commands for the workspace", &sql_command},
    {"Commands that feed other systems", &watch_command},
    {0},
};

static void run_chosen_command(Cli *cli, GError **error)
{
    const Command *command = cli->command;
    if (common_args.version)
        print("databricks-run %s\n", VERSION);
    else if (common_args.help)
        help_print(cli->group, command);
    else if (parse_values(cli, error))
        command->run(cli, error);
    else if (command->refuse)
        command->refuse(cli, *error);
}

// A file or socket must not take the number of a closed standard stream, and with it the report.
static void reserve_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

static void report_error(const GError *error)
{
    terminal_error(error->message);
    if (!common_args.json || terminal_has_printed())
        return;
    g_autoptr(cJSON) document = cJSON_CreateObject();
    json_set_text(document, "status", "failed");
    json_set_text(document, "error", error->message);
    print_json(document);
}

// Waits for the readers. Lost output fails a command that had succeeded, and a signal that ends the wait always counts.
static void finish_output(GError **error)
{
    for (Stream stream = 0; stream < STREAMS; stream++) {
        g_autoptr(GError) unwritten = NULL;
        if (streams_drain(stream, NULL, &unwritten))
            continue;
        terminal_error(unwritten->message);
        if (!*error || error_is(unwritten, ERROR_INTERRUPTED)) {
            g_clear_error(error);
            *error = g_steal_pointer(&unwritten);
        }
    }
}

int main(int argc, char **argv)
{
    reserve_standard_streams();
    signals_follow_caller();
    // A closed pipe or a file at its size limit must not end us with a run under way.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    g_auto(Cli) cli = {0};
    g_autoptr(GError) error = NULL;
    bool parsed = parse_command_line(&cli, argc, argv, &error);
    cli.user = terminal_user(common_args.verbose);
    if (parsed)
        run_chosen_command(&cli, &error);
    else
        ci_reports_refuse(&cli, error);
    if (error && *error->message)
        report_error(error);
    finish_output(&error);
    return error_exit_code(error, signals_first());
}
