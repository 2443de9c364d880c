#include "services/service.h"
#include "cli/signals.h"

#include "base/each.h"
#include "base/text.h"

const Option list_options[] = {
    {"limit", 0, "N", "show only the first N"},
    {0},
};

const Option wait_options[] = {
    NO_WAIT_OPTION,
    {"timeout", 0, "SECONDS", "stop waiting after this long, cancelling what the command started; also 30m, 2h"},
    ROLE_OPTION,
    {0},
};

bool run_listing(Cli *cli, GError **error)
{
    const View *view = cli->command->data;
    if (!cli_api(cli, error))
        return false;
    g_autoptr(Pager) pager = kind_list(cli->api, view->kind, cli_value(cli, "name"));
    return show_list(cli, view->columns, pager, error);
}

bool run_detail(Cli *cli, GError **error)
{
    const View *view = cli->command->data;
    g_autoptr(cJSON) object = resolve_operand(cli, view->kind, error);
    if (object)
        show_object(cli, view->columns, object);
    return object != NULL;
}

cJSON *resolve_operand(Cli *cli, Kind kind, GError **error)
{
    return cli_api(cli, error) ? resolve(cli->api, kind, cli_operand(cli, 0), error) : NULL;
}

bool gather_list(Cli *cli, Pager *pager, cJSON *items, GError **error)
{
    gint64 limit = G_MAXINT;
    if (!cli_number(cli, "limit", 1, G_MAXINT, &limit, error))
        return false;
    for (int count = cJSON_GetArraySize(items); count < limit; count++) {
        cJSON *item;
        if (!pager_next(pager, &item, error))
            return false;
        if (!item)
            break;
        cJSON_AddItemToArray(items, cJSON_Duplicate(item, true));
    }
    return true;
}

bool show_list(Cli *cli, const TableColumn *columns, Pager *pager, GError **error)
{
    g_autoptr(cJSON) items = cJSON_CreateArray();
    if (!gather_list(cli, pager, items, error))
        return false;
    show_items(cli, columns, items);
    return true;
}

void show_items(Cli *cli, const TableColumn *columns, const cJSON *items)
{
    if (cli_flag(cli, "json"))
        print_json(items);
    else
        table_print(columns, items);
}

void show_object(Cli *cli, const TableColumn *columns, const cJSON *object)
{
    if (cli_flag(cli, "json"))
        print_json(object);
    else
        table_print_one(columns, object);
}

bool show_file(Cli *cli, FILE *file, GError **error)
{
    rewind(file);
    char block[65536];
    for (size_t count; (count = fread(block, 1, sizeof block, file)) > 0 && print_data(block, count);)
        if (loop_interrupted(cli_loop(cli), error))
            return false;
    return !ferror(file) || file_fail(error, "read", "a temporary file");
}

cJSON *option_names(const Cli *cli, const char *name, GError **error)
{
    g_autoptr(cJSON) names = cJSON_CreateArray();
    FOR_EACH (const char, value, cli_values(cli, name)) {
        g_auto(GStrv) parts = g_strsplit(value, ",", -1);
        for (char **part = parts; *part; part++) {
            // An empty selection would mean everything.
            if (!*g_strstrip(*part))
                return fail_null(error, ERROR_USAGE, "--%s has an empty name in '%s'", name, value);
            cJSON_AddItemToArray(names, cJSON_CreateString(*part));
        }
    }
    return g_steal_pointer(&names);
}

char *read_input(const char *path, gsize limit, GError **error)
{
    g_autoptr(GError) cause = NULL;
    char *text = file_read_text(streq(path, "-") ? "/dev/stdin" : path, limit, &cause);
    return text ? text : fail_null(error, ERROR_USAGE, "%s", cause->message);
}

bool confirm(Cli *cli, const char *question, GError **error)
{
    if (cli_flag(cli, "yes") || !cli->user->ask || user_confirms(cli->user, question, false))
        return true;
    return !loop_interrupted(cli_loop(cli), error) && fail(error, ERROR_REFUSED, "not confirmed, so nothing was done");
}

bool should_follow(Cli *cli)
{
    return !cli_flag(cli, "no-wait") || signals_first();
}

bool log_outcome(Cli *cli, const GError *failure, const char *action, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *summary = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (error_exit_code(failure, 0) != 2)
        cli_log(cli, action, summary, !failure);
    return !failure;
}
