// databricks-run export: the project's run history, or other execution records, as a Delta table.
#include "export/export.h"
#include "api/sql.h"
#include "base/each.h"
#include "base/text.h"
#include "cli/records.h"
#include "history/describe.h"
#include "history/history.h"
#include "services/service.h"

#define INPUT_LIMIT (1024 * MEGABYTE)
#define DEFAULT_VOLUME "databricks_run_staging"

static struct {
    const char *table, *from, *volume, *warehouse;
} args;

static const Option options[] = {
    {"table", 0, "TABLE", "the table to replace, as CATALOG.SCHEMA.TABLE", .text = &args.table},
    {"from", 0, "FILE",
     "JSON Lines, an array, or pages of {data: [...]}; - is standard input (default: the run history)",
     .text = &args.from},
    {"volume", 0, "VOLUME", "where to stage the rows (default: " DEFAULT_VOLUME " in the table's schema)",
     .text = &args.volume},
    {"warehouse", 0, "WAREHOUSE", "by name, id or URL (default: the warehouse_id setting, else the only one)",
     .text = &args.warehouse},
    {.shared = &role_option},
    {0},
};

// Each invocation as a line of JSON.
static char *read_history(Cli *cli, GError **error)
{
    // Outside a project, cli_history() looks for the record of declared jobs only if no settings are loaded.
    if (!settings_root(cli->settings))
        g_clear_pointer(&cli->settings, settings_free);
    g_autoptr(History) history = cli_history(cli, false, error);
    if (!history) {
        error_append(error, "To export other records than a project's run history, use --from FILE.");
        return NULL;
    }
    history->writable = true; // only for what is fetched
    if (!cli_fetch_all_records(cli, history, error))
        return NULL;
    g_autoptr(GPtrArray) ids = history_ids(history);
    g_autoptr(GString) lines = g_string_new(NULL);
    FOR_EACH (const char, id, ids) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(Invocation) invocation = history_load(history, id, READ_ALL, &cause);
        if (error_is(cause, ERROR_USAGE)) // its command died before it had written anything
            continue;
        if (!invocation)
            return fail_null(error, cause->code, "%s", cause->message);
        g_autoptr(cJSON) document = invocation_describe(invocation);
        g_autofree char *line = json_print(document);
        g_string_append_printf(lines, "%s\n", line);
    }
    return g_string_free(g_steal_pointer(&lines), false);
}

static Staging *stage(Cli *cli, GError **error)
{
    const char *from = args.from;
    g_autofree char *text = from ? read_input(from, INPUT_LIMIT, error) : read_history(cli, error);
    const char *name = "this project's run history";
    if (from)
        name = streq(from, "-") ? "standard input" : from;
    return text ? staging_new(text, name, error) : NULL;
}

static bool read_names(Cli *cli, FullName *table, FullName *volume, GError **error)
{
    const char *typed = args.table, *typed_volume = args.volume;
    if (!typed)
        return fail(error, ERROR_USAGE, "name the table to replace: --table CATALOG.SCHEMA.TABLE");
    g_autofree char *catalog = NULL, *schema = NULL;
    bool is_full_name = g_pattern_match_simple("*.*.*", typed);
    if (!is_full_name && !settings_text(cli->settings, "catalog", &catalog, error))
        return false;
    if (!is_full_name && !settings_text(cli->settings, "schema", &schema, error))
        return false;
    if (!full_name_parse(table, typed, catalog, schema, "--table", error))
        return false;
    return full_name_parse(volume, typed_volume ? typed_volume : DEFAULT_VOLUME, table->catalog, table->schema,
                           "--volume", error);
}

static void report(const char *table, guint rows)
{
    if (!common_args.json) {
        print("Replaced %s with %u row%s.\n", table, rows, plural(rows));
        return;
    }
    g_autoptr(cJSON) document = cJSON_CreateObject();
    json_set_text(document, "status", "succeeded");
    json_set_text(document, "table", table);
    json_set_int(document, "rows", rows);
    print_json(document);
}

static bool run(Cli *cli, GError **error)
{
    g_auto(FullName) table = {0};
    g_auto(FullName) volume = {0};
    if (!cli_settings(cli, error) || !read_names(cli, &table, &volume, error))
        return false;
    g_autoptr(Staging) staging = stage(cli, error);
    if (!staging || !cli_api(cli, error))
        return false;
    g_autofree char *warehouse = sql_choose_warehouse(cli->api, cli->settings, args.warehouse, error);
    if (!warehouse)
        return false;

    g_autofree char *name = full_name_text(&table);
    if (export_run(cli->api, &(Export){warehouse, &table, &volume, staging}, error))
        report(name, staging->rows);
    return log_outcome(cli, *error, "EXPORT", "%s: %u row%s", name, staging->rows, plural(staging->rows));
}

const Command export_command = {
    .name = "export",
    .summary = "replace a Delta table with the run history, or with other execution records",
    .options = {options},
    .examples = "databricks-run export --env prod --table ops.monitoring.notebook_runs\n"
                "# Pages of n8n's executions API\n"
                "databricks-run export --table ops.monitoring.n8n_executions --from executions.json",
    .run = run,
};
