// _man: the manual page, from the command table. The build runs it.
#include "base/each.h"
#include "cli/cli.h"
#include "cli/help.h"

static const char introduction[] =
    ".SH NAME\n"
    "databricks\\-run \\- run folders of Databricks notebooks as pipelines\n"
    ".SH SYNOPSIS\n"
    ".B databricks\\-run\n"
    "[\\fICOMMAND\\fR] \\fB\\-\\-env\\fR \\fIENV\\fR [\\fIoptions\\fR]\n"
    ".SH DESCRIPTION\n"
    "Runs a notebook, a layer or a whole pipeline in order, in a Databricks workspace or on this machine, and reports\n"
    "how each one ended. The command is the first word; without one it is \\fBrun\\fR.\n"
    "Start with \\fBdatabricks\\-run init\\fR.\n";

static const char *const exit_statuses[][2] = {
    {"0", "Everything selected succeeded."},
    {"1", "A notebook, job, update or statement failed, timed out or was cancelled; or diff found differences."},
    {"2", "The usage, configuration or selection is wrong. Nothing ran."},
    {"3", "The workspace refused or was unreachable, the pre-flight failed, or a guard said no. Nothing ran."},
    {"4", "Contact was lost, and a run may still be going. Continue with --resume."},
    {"128 + N", "Interrupted by signal N."},
    {0},
};

static const char *const variables[][2] = {
    {"DATABRICKS_HOST, DATABRICKS_TOKEN", "A workspace, and a personal access token for it."},
    {"DATABRICKS_CLIENT_ID, DATABRICKS_CLIENT_SECRET", "A service principal, in place of the token."},
    {"DATABRICKS_RUN_ROLE", "Who to name in ops.log."},
    {"DATABRICKS_RUN_SPARK_DIR", "Where install-spark puts Spark, in place of ~/.cache/databricks-run."},
    {"DATABRICKS_RUN_SECRET_SCOPE_KEY", "What dbutils.secrets gives on the local engine."},
    {"HTTPS_PROXY, NO_PROXY, SSL_CERT_FILE", "A proxy, and a private certificate authority."},
    {"NO_COLOR", "Turns colour off."},
    {0},
};

static const char *const files[][2] = {
    {"config/project.yaml", "The environments. The folder that holds config is the project's root."},
    {"overlays/ENV.yaml", "One environment's settings."},
    {"config/credentials.yaml, ~/.databrickscfg", "Credentials."},
    {"ops.log", "One line for each thing that was done to an environment."},
    {".databricks-run/", "The record of past runs, and the local engine's data."},
    {0},
};

// A line of plain text between two pieces of roff.
static void print_text(const char *before, const char *text, const char *after)
{
    g_autoptr(GString) line = g_string_new(text);
    g_string_replace(line, "\\", "\\e", 0);
    g_string_replace(line, "-", "\\-", 0);
    g_string_replace(line, "'", "\\(aq", 0);
    g_string_replace(line, "`", "\\(ga", 0);
    g_string_replace(line, "~", "\\(ti", 0);
    g_string_replace(line, "\n", "\n\\&", 0);
    print("%s\\&%s%s\n", before, line->str, after);
}

static void print_entry(const char *term, const char *text)
{
    print_text(".TP\n\\fB", term, "\\fR");
    print_text("", text, "");
}

static void print_options(const GPtrArray *options)
{
    FOR_EACH (const Option, option, options) {
        g_autofree char *label = help_option_label(option);
        print_entry(label, option->help);
    }
}

static void print_command(const Command *group, const Command *command)
{
    g_autofree char *usage = help_usage(group, command);
    print_text(".SS ", usage, "");
    print_text("", command->summary, ".");
    g_autoptr(GPtrArray) options = command_own_options(command);
    for (Topic topic = 0; topic < TOPICS; topic++) {
        g_autoptr(GPtrArray) of_topic = help_topic_options(options, topic);
        if (topic != TOPIC_EVERYDAY && of_topic->len > 0)
            print_text(".PP\n", help_topic_title(topic), ":");
        print_options(of_topic);
    }
    if (command->examples)
        print_text(".PP\n.EX\n", command->examples, "\n.EE");
    for (const Command *verb = command->verbs; verb && verb->name; verb++)
        print_command(command, verb);
}

static void print_section(const char *title, const char *const entries[][2])
{
    print(".SH %s\n", title);
    for (size_t i = 0; entries[i][0]; i++)
        print_entry(entries[i][0], entries[i][1]);
}

static bool run_man(Cli *cli G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    print(".TH DATABRICKS\\-RUN 1 \"\" \"databricks\\-run %s\"\n.nh\n.ad l\n%s", VERSION, introduction);
    print(".SH OPTIONS\nEvery command takes these.\n");
    g_autoptr(GPtrArray) common = g_ptr_array_new();
    options_collect(common, common_options);
    print_options(common);
    print(".SH COMMANDS\n");
    for (const Command *const *command = commands; *command; command++)
        if (!command_is_hidden(*command))
            print_command(NULL, *command);
    print_section("EXIT STATUS", exit_statuses);
    print_section("ENVIRONMENT", variables);
    print_section("FILES", files);
    return true;
}

const Command man_command = {.name = "_man", .summary = "Print the manual page, in roff", .run = run_man};
