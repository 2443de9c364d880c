// `sql`: statements on a SQL warehouse.
#include "api/sql.h"
#include "api/launch.h"
#include "api/sql_result.h"
#include "base/text.h"
#include "report/result.h"
#include "services/service.h"

#include <string.h>

static const TableColumn fields[] = {{"Statement", "statement_id"}, {"State", "status.state"}, {0}};

static void show_status(cJSON *status, bool as_json)
{
    cJSON_DeleteItemFromObjectCaseSensitive(status, "result"); // its links are credentials
    if (as_json)
        print_json(status);
    else
        table_print_one(fields, status);
}

static bool read_format(const Cli *cli, ResultFormat *format, GError **error)
{
    static const char *const names[] = {[RESULT_TABLE] = "table", [RESULT_CSV] = "csv", [RESULT_JSON] = "json"};
    const char *typed = cli_flag(cli, "format") ? cli_value(cli, "format") : cli_flag(cli, "json") ? "json" : "table";
    for (*format = 0; *format < G_N_ELEMENTS(names); ++*format)
        if (g_ascii_strcasecmp(typed, names[*format]) == 0)
            return *format == RESULT_JSON || !cli_flag(cli, "json") ||
                   fail(error, ERROR_USAGE, "--json contradicts --format %s", typed);
    return fail(error, ERROR_USAGE, "--format takes table, csv or json, not '%s'", typed);
}

static char *read_statement(const Cli *cli, GError **error)
{
    if (cli_flag(cli, "file") == (cli_operand(cli, 0) != NULL))
        return fail_null(error, ERROR_USAGE, "give either a statement, in quotes, or --file FILE");
    g_autofree char *text = cli_flag(cli, "file") ? read_input(cli_value(cli, "file"), LARGEST_REQUEST, error)
                                                  : g_strdup(cli_operand(cli, 0));
    if (text && !text[strspn(text, " \t\r\n")])
        return fail_null(error, ERROR_USAGE, "the statement is empty");
    return g_steal_pointer(&text);
}

// The option of that name, else the setting, else NULL.
static bool option_or_setting(const Cli *cli, const char *name, char **value, GError **error)
{
    *value = g_strdup(cli_value(cli, name));
    return *value || settings_text(cli->settings, name, value, error);
}

static cJSON *start(Cli *cli, const char *text, GError **error)
{
    Statement statement = {.text = text, .small = cli_flag(cli, "inline")};
    g_autofree char *catalog = NULL, *schema = NULL;
    g_autoptr(cJSON) parameters = cli_pairs(cli, "param", error);
    if (!parameters || !cli_number(cli, "row-limit", 1, G_MAXINT64, &statement.row_limit, error) ||
        !cli_number(cli, "byte-limit", 1, G_MAXINT64, &statement.byte_limit, error) || !cli_api(cli, error) ||
        !option_or_setting(cli, "catalog", &catalog, error) || !option_or_setting(cli, "schema", &schema, error))
        return NULL;
    g_autofree char *warehouse_id = sql_choose_warehouse(cli->api, cli->settings, cli_value(cli, "warehouse"), error);
    statement.warehouse_id = warehouse_id;
    statement.catalog = catalog;
    statement.schema = schema;
    statement.parameters = parameters;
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
    // `sql get` cannot tell whose limit it was.
    if (!cli->group && !cli_flag(cli, "row-limit") && !cli_flag(cli, "byte-limit"))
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

static bool execute(Cli *cli, GError **error)
{
    ResultFormat format;
    Millis timeout = 0;
    g_autofree char *text = read_statement(cli, error);
    if (!text || !read_format(cli, &format, error) || !cli_duration(cli, "timeout", &timeout, error))
        return false;
    g_autoptr(cJSON) status = start(cli, text, error);
    if (status && !should_follow(cli))
        show_status(status, format == RESULT_JSON);
    else if (status && sql_wait(cli->api, &status, true, timeout, error))
        show_result(cli, status, format, error);
    if (is_query(text))
        return !*error;
    // The text stays out of the log, because it may hold data or secrets.
    return log_outcome(cli, *error, "SQL", "statement %s", json_text_or(status, "statement_id", "without an id"));
}

static bool get(Cli *cli, GError **error)
{
    ResultFormat format;
    if (!read_format(cli, &format, error) || !cli_api(cli, error))
        return false;
    g_autoptr(cJSON) status = sql_get(cli->api, cli_operand(cli, 0), error);
    if (!status || (cli_flag(cli, "wait") && !sql_wait(cli->api, &status, false, 0, error)))
        return false;
    if (!sql_has_ended(status))
        return fail(error, ERROR_UNKNOWN, "statement %s is still %s. To wait for its rows, add --wait.",
                    cli_operand(cli, 0), sql_state(status));
    return show_result(cli, status, format, error);
}

static bool cancel(Cli *cli, GError **error)
{
    const char *id = cli_operand(cli, 0);
    Millis timeout = 0;
    if (!cli_duration(cli, "timeout", &timeout, error) || !cli_api(cli, error))
        return false;
    g_autoptr(cJSON) status = sql_cancel(cli->api, id, error) ? sql_get(cli->api, id, error) : NULL;
    if (status && (cli_flag(cli, "no-wait") || sql_wait(cli->api, &status, false, timeout, error)))
        show_status(status, cli_flag(cli, "json"));
    return log_outcome(cli, *error, "CANCEL", "statement %s", id);
}

#define FORMAT_OPTION \
    { \
        "format", 0, "FORMAT", "table (the default), csv or json" \
    }

static const Option options[] = {
    {"file", 'f', "FILE", "read the statement from this file; - is standard input"},
    {"warehouse", 'w', "WAREHOUSE", "a name, id or URL (default: the warehouse_id setting, else the only one)"},
    {"param", 0, "NAME=VALUE", "bind the marker :NAME to a text, or with NAME:TYPE=VALUE to an INT, DATE, ...", true},
    {"catalog", 0, "NAME", "the default catalog (default: the catalog setting)"},
    {"schema", 0, "NAME", "the default schema (default: the schema setting)"},
    FORMAT_OPTION,
    {"row-limit", 0, "N", "truncate the result after N rows"},
    {"byte-limit", 0, "N", "truncate the result after about N bytes"},
    {"inline", 0, NULL, "get the rows (25 MiB at most) from the workspace itself, not from its cloud storage"},
    {0},
};

static const Option get_options[] = {
    FORMAT_OPTION,
    {"wait", 0, NULL, "if it is still running, wait for it; that never cancels it"},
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
