// `sql`: statements on a SQL warehouse.
#include "api/sql.h"
#include "api/launch.h"
#include "api/sql_result.h"
#include "base/text.h"
#include "engine/local/local_sql.h"
#include "report/result.h"
#include "services/service.h"

#include <string.h>

static struct {
    const char *file, *warehouse, *catalog, *schema, *format;
    cJSON *parameters;
    gint64 row_limit, byte_limit;
    bool inline_rows, wait;
} args;

static const TableColumn fields[] = {{"Statement", "statement_id"}, {"State", "status.state"}, {0}};

static void show_status(cJSON *status, bool as_json)
{
    cJSON_DeleteItemFromObjectCaseSensitive(status, "result"); // its links are credentials
    if (as_json)
        print_json(status);
    else
        table_print_one(fields, status);
}

static bool read_format(ResultFormat *format, GError **error)
{
    static const char *const names[] = {[RESULT_TABLE] = "table", [RESULT_CSV] = "csv", [RESULT_JSON] = "json"};
    *format = common_args.json ? RESULT_JSON : RESULT_TABLE;
    const char *typed = args.format;
    if (!typed)
        return true;
    for (ResultFormat named = 0; named < G_N_ELEMENTS(names); named++) {
        if (g_ascii_strcasecmp(typed, names[named]) != 0)
            continue;
        if (common_args.json && named != RESULT_JSON)
            return fail(error, ERROR_USAGE, "--json contradicts --format %s", typed);
        *format = named;
        return true;
    }
    return fail(error, ERROR_USAGE, "--format takes table, csv or json, not '%s'", typed);
}

static char *read_statement(const Cli *cli, GError **error)
{
    if ((args.file != NULL) == (cli_operand(cli, 0) != NULL))
        return fail_null(error, ERROR_USAGE, "give either a statement, in quotes, or --file FILE");
    g_autofree char *text = args.file ? read_input(args.file, LARGEST_REQUEST, error) : g_strdup(cli_operand(cli, 0));
    if (text && !text[strspn(text, " \t\r\n")])
        return fail_null(error, ERROR_USAGE, "the statement is empty");
    return g_steal_pointer(&text);
}

// The option refuses a key that has two values, but to it `day` and `day:DATE` are different keys.
static bool check_markers_differ(GError **error)
{
    g_autoptr(GHashTable) markers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, args.parameters) {
        g_autofree char *marker = g_strndup(parameter->string, strcspn(parameter->string, ":"));
        if (!g_hash_table_add(markers, g_strdup(marker)))
            return fail(error, ERROR_USAGE, "--param gives '%s' twice, with different types", marker);
    }
    return true;
}

// What was typed, else the setting of that name, else NULL.
static bool option_or_setting(const Cli *cli, const char *typed, const char *name, char **value, GError **error)
{
    *value = g_strdup(typed);
    if (*value)
        return true;
    return settings_text(cli->settings, name, value, error);
}

static cJSON *start(Cli *cli, const char *text, GError **error)
{
    SqlStatement statement = {.text = text,
                              .parameters = args.parameters,
                              .row_limit = args.row_limit,
                              .byte_limit = args.byte_limit,
                              .small = args.inline_rows};
    g_autofree char *catalog = NULL, *schema = NULL;
    if (!cli_api(cli, error) || !option_or_setting(cli, args.catalog, "catalog", &catalog, error) ||
        !option_or_setting(cli, args.schema, "schema", &schema, error))
        return NULL;
    g_autofree char *warehouse_id = sql_choose_warehouse(cli->api, cli->settings, args.warehouse, error);
    statement.warehouse_id = warehouse_id;
    statement.catalog = catalog;
    statement.schema = schema;

    return warehouse_id ? sql_start(cli->api, &statement, error) : NULL;
}

static bool show_result(Cli *cli, const cJSON *status, ResultFormat format, GError **error)
{
    const char *id = json_text_or(status, "statement_id", "?");
    if (!sql_check(status, error))
        return false;
    if (!result_print(cli->api, status, format, error)) {
        if (*(*error)->message)
            error_append(error,
                         "The statement succeeded, but its rows are incomplete. For an hour, `databricks-run sql "
                         "get %s` fetches them without running it again.",
                         id);
        return fail_after_launch(error);
    }
    if (cJSON_GetArraySize(sql_columns(status)) == 0)
        user_tell(cli->user, TONE_NOTE, "Statement %s succeeded", id);
    if (!json_true(status, "manifest.truncated"))
        return true;
    // `sql get` cannot tell whether the statement had a limit of its own, so there it is only a warning.
    if (!cli->group && !cli_given(cli, &args.row_limit) && !cli_given(cli, &args.byte_limit))
        return fail(error, ERROR_FAILED, "the result was truncated at the warehouse's own limit. Select fewer rows.");
    user_tell(cli->user, TONE_WARNING, "the result was truncated at its row or byte limit: there are more rows");
    return true;
}

// Only the first word is looked at, and whatever is not plainly a query counts as a change.
static bool is_query(const char *text)
{
    text += strspn(text, " \t\r\n(");
    g_autofree char *word = g_ascii_strup(text, (gssize)strcspn(text, " \t\r\n(*"));
    return text_in(word, "SELECT SHOW DESCRIBE DESC EXPLAIN");
}

static bool execute_locally(Cli *cli, const char *text, ResultFormat format, GError **error)
{
    if (args.warehouse || args.byte_limit || service_args.no_wait)
        return fail(error, ERROR_USAGE, "--warehouse, --byte-limit and --no-wait need a workspace. Leave out --local.");
    g_autofree char *catalog = NULL, *schema = NULL;
    if (!cli_settings(cli, error) || !option_or_setting(cli, args.catalog, "catalog", &catalog, error) ||
        !option_or_setting(cli, args.schema, "schema", &schema, error))
        return false;
    SqlStatement statement = {NULL, text, catalog, schema, args.parameters, args.row_limit};
    g_autoptr(cJSON) rows = local_sql(cli_loop(cli), cli->settings, &statement, service_args.timeout, error);
    if (!rows || !result_print(NULL, rows, format, error))
        return false;
    if (json_true(rows, "manifest.truncated"))
        user_tell(cli->user, TONE_WARNING, "the result was truncated at its row limit: there are more rows");
    return true;
}

static bool execute(Cli *cli, GError **error)
{
    ResultFormat format;

    g_autofree char *text = read_statement(cli, error);
    if (!text || !read_format(&format, error) || !check_markers_differ(error))
        return false;
    if (common_args.local)
        return execute_locally(cli, text, format, error);
    g_autoptr(cJSON) status = start(cli, text, error);
    if (status && !should_follow())
        show_status(status, format == RESULT_JSON);
    else if (status && sql_wait(cli->api, &status, true, service_args.timeout, error))
        show_result(cli, status, format, error);
    if (is_query(text))
        return !*error;
    // The text stays out of the log, because it may hold data or secrets.
    return log_outcome(cli, *error, "SQL", "statement %s", json_text_or(status, "statement_id", "without an id"));
}

static bool get(Cli *cli, GError **error)
{
    ResultFormat format;
    if (!read_format(&format, error) || !cli_api(cli, error))
        return false;
    g_autoptr(cJSON) status = sql_get(cli->api, cli_operand(cli, 0), error);
    if (!status)
        return false;
    if (args.wait && !sql_wait(cli->api, &status, false, 0, error))
        return false;
    if (!sql_has_ended(status))
        return fail(error, ERROR_UNKNOWN, "statement %s is still %s. To wait for its rows, add --wait.",
                    cli_operand(cli, 0), sql_state(status));
    return show_result(cli, status, format, error);
}

static bool cancel(Cli *cli, GError **error)
{
    const char *id = cli_operand(cli, 0);

    if (!cli_api(cli, error))
        return false;
    g_autoptr(cJSON) status = sql_cancel(cli->api, id, error) ? sql_get(cli->api, id, error) : NULL;
    bool canceled = status != NULL;
    if (canceled && !service_args.no_wait)
        canceled = sql_wait(cli->api, &status, false, service_args.timeout, error);
    if (canceled)
        show_status(status, common_args.json);
    return log_outcome(cli, *error, "CANCEL", "statement %s", id);
}

static const Option format_option = {"format", 0, "FORMAT", "table (the default), csv or json", .text = &args.format};

static const Option options[] = {
    {"file", 'f', "FILE", "read the statement from this file; - is standard input", .text = &args.file},
    {"warehouse", 'w', "WAREHOUSE", "a name, id or URL (default: the warehouse_id setting, else the only one)",
     .text = &args.warehouse},
    {"param", 0, "NAME=VALUE", "bind the marker :NAME to a text, or with NAME:TYPE=VALUE to an INT, DATE, ...",
     .pairs = &args.parameters},
    {"catalog", 0, "NAME", "the default catalog (default: the catalog setting)", .text = &args.catalog},
    {"schema", 0, "NAME", "the default schema (default: the schema setting)", .text = &args.schema},
    {.shared = &format_option},
    {"row-limit", 0, "N", "truncate the result after N rows", .number = &args.row_limit, .least = 1,
     .most = G_MAXINT64},
    {"byte-limit", 0, "N", "truncate the result after about N bytes", .number = &args.byte_limit, .least = 1,
     .most = G_MAXINT64},
    {"inline", 0, NULL, "get the rows (25 MiB at most) from the workspace itself, not from its cloud storage",
     .flag = &args.inline_rows},
    {.shared = &local_option},
    {0},
};

static const Option get_options[] = {
    {.shared = &format_option},
    {"wait", 0, NULL, "if it is still running, wait for it; that never cancels it", .flag = &args.wait},
    {0},
};

static const Command verbs[] = {
    {"get", "print the rows of an earlier statement, without running it again", "ID", {get_options}, .run = get},
    {"cancel", "cancel a statement, and wait until it has ended", "ID", {wait_options}, .run = cancel},
    {0},
};

const Command sql_command = {
    "sql",
    "run a statement on a SQL warehouse, and print its rows",
    "[STATEMENT]",
    {options, wait_options},
    "databricks-run sql 'SELECT count(*) FROM orders WHERE day = :day' --param day=2027-01-31\n"
    "databricks-run sql --file revenue.sql --format csv > revenue.csv\n",
    execute,
    verbs,
};
