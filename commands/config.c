// `config`: every resolved setting, and where it came from.
#include "cli/cli.h"
#include "report/table.h"
#include "settings/describe.h"

static char *value_cell(const cJSON *row)
{
    return g_strdup(json_text(row, "error") ? "(see below)" : json_text_or(row, "value", "\"\""));
}

static void print_settings(const Settings *settings, const cJSON *rows)
{
    static const TableColumn columns[] = {{"SETTING", "key"}, {"VALUE", NULL, value_cell}, {"FROM", "origin"}, {0}};
    if (settings_root(settings))
        print("Project: %s (%s)\nEnv:     %s\n\n", settings_project_name(settings), settings_root(settings),
              settings_env(settings) ? settings_env(settings) : "none; name one with --env ENV");
    table_print(columns, rows);
    const cJSON *row;
    cJSON_ArrayForEach (row, rows)
        if (json_text(row, "error"))
            print_styled(STYLE_WARN, "\n%s: %s\n", json_text(row, "key"), json_text(row, "error"));
}

static bool config(Cli *cli, GError **error)
{
    const Settings *settings = cli_settings(cli, error);
    if (!settings)
        return false;
    g_autoptr(cJSON) document = cJSON_CreateObject();
    json_set_text(document, "project", settings_project_name(settings));
    json_set_text(document, "root", settings_root(settings));
    json_set_text(document, "env", settings_env(settings));
    const cJSON *rows = json_set(document, "settings", settings_describe(settings, common_args.profile));
    if (common_args.json)
        print_json(document);
    else
        print_settings(settings, rows);
    return true;
}

const Command config_command = {
    "config",
    "show every resolved setting and where it came from",
    .examples = "databricks-run config --env dev\n"
                "databricks-run config --env prod --json\n",
    .run = config,
};
