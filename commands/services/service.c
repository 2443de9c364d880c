#include "services/service.h"
#include "cli/signals.h"

#include "base/each.h"
#include "base/file.h"
#include "base/text.h"

ServiceArgs service_args = {.limit = G_MAXINT};

const Option no_wait_option = {"no-wait", 0, NULL, "return as soon as the workspace has accepted the request",
                               .flag = &service_args.no_wait};

const Option list_options[] = {
    {"limit", 0, "N", "show only the first N", .number = &service_args.limit, .least = 1, .most = G_MAXINT},
    {0},
};

const Option wait_options[] = {
    {.shared = &no_wait_option},
    {"timeout", 0, "SECONDS", "stop waiting after this long, cancelling what the command started; also 30m, 2h",
     .duration = &service_args.timeout},
    {.shared = &role_option},
    {0},
};

bool run_listing(Cli *cli, GError **error)
{
    const View *view = cli->command->data;
    if (!cli_api(cli, error))
        return false;
    g_autoptr(Pager) pager = kind_list(cli->api, view->kind, NULL);
    return show_list(view->columns, pager, error);
}

bool run_detail(Cli *cli, GError **error)
{
    const View *view = cli->command->data;
    g_autoptr(cJSON) object = resolve_operand(cli, view->kind, error);
    if (object)
        show_object(view->columns, object);
    return object != NULL;
}

cJSON *resolve_operand(Cli *cli, Kind kind, GError **error)
{
    return cli_api(cli, error) ? resolve(cli->api, kind, cli_operand(cli, 0), error) : NULL;
}

bool gather_list(Pager *pager, cJSON *items, GError **error)
{
    for (int count = cJSON_GetArraySize(items); count < service_args.limit; count++) {
        cJSON *item;
        if (!pager_next(pager, &item, error))
            return false;
        if (!item)
            break;
        cJSON_AddItemToArray(items, cJSON_Duplicate(item, true));
    }
    return true;
}

bool show_list(const TableColumn *columns, Pager *pager, GError **error)
{
    g_autoptr(cJSON) items = cJSON_CreateArray();
    if (!gather_list(pager, items, error))
        return false;
    show_items(columns, items);
    return true;
}

void show_items(const TableColumn *columns, const cJSON *items)
{
    if (common_args.json)
        print_json(items);
    else
        table_print(columns, items);
}

void show_object(const TableColumn *columns, const cJSON *object)
{
    if (common_args.json)
        print_json(object);
    else
        table_print_one(columns, object);
}

bool show_file(Cli *cli, FILE *file, GError **error)
{
    rewind(file);
    char block[FILE_BLOCK_SIZE];
    for (;;) {
        size_t count = fread(block, 1, sizeof block, file);
        // main() reports what could not be written.
        if (count == 0 || !print_data(block, count))
            break;
        if (loop_interrupted(cli_loop(cli), error))
            return false;
    }
    if (ferror(file))
        return file_fail(error, "read", "a temporary file");
    return true;
}

cJSON *option_names(const char *option, const GPtrArray *values, GError **error)
{
    g_autoptr(cJSON) names = cJSON_CreateArray();
    FOR_EACH (const char, value, values) {
        g_auto(GStrv) parts = g_strsplit(value, ",", -1);
        for (char **part = parts; *part; part++) {
            // An empty selection would mean everything.
            if (!*g_strstrip(*part))
                return fail_null(error, ERROR_USAGE, "--%s has an empty name in '%s'", option, value);
            json_append_text(names, *part);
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
    if (service_args.yes || !cli->user->ask || user_confirms(cli->user, question, false))
        return true;
    if (loop_interrupted(cli_loop(cli), error))
        return false;
    return fail(error, ERROR_REFUSED, "not confirmed, so nothing was done");
}

bool should_follow(void)
{
    return !service_args.no_wait || signals_first();
}

bool log_outcome(Cli *cli, const GError *failure, const char *action, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *summary = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!error_is(failure, ERROR_USAGE))
        cli_log(cli, action, summary, !failure);
    return !failure;
}
