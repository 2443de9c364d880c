#include "cli/cli.h"

#include "base/each.h"
#include "cli/signals.h"
#include "history/opslog.h"

#include <string.h>

void cli_clear(Cli *cli)
{
    signals_let_go();
    g_clear_pointer(&cli->api, api_free);
    g_clear_pointer(&cli->settings, settings_free);
    g_clear_pointer(&cli->loop, loop_free);
    g_clear_pointer(&cli->values, g_hash_table_unref);
    g_clear_pointer(&cli->operands, g_ptr_array_unref);
}

GPtrArray *cli_values(const Cli *cli, const char *name)
{
    if (!g_hash_table_contains(cli->values, name))
        g_hash_table_insert(cli->values, (char *)name, g_ptr_array_new());
    return g_hash_table_lookup(cli->values, name);
}

const char *cli_value(const Cli *cli, const char *name)
{
    GPtrArray *values = cli_values(cli, name);
    return values->len ? values->pdata[0] : NULL;
}

bool cli_flag(const Cli *cli, const char *name)
{
    return cli_value(cli, name) != NULL;
}

const char *cli_operand(const Cli *cli, guint index)
{
    return index < cli->operands->len ? cli->operands->pdata[index] : NULL;
}

bool cli_number(const Cli *cli, const char *name, gint64 least, gint64 most, gint64 *number, GError **error)
{
    const char *text = cli_value(cli, name);
    return !text || g_ascii_string_to_signed(text, 10, least, most, number, NULL) ||
           fail(error, ERROR_USAGE,
                "--%s takes a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT ", not '%s'", name, least,
                most, text);
}

bool cli_duration(const Cli *cli, const char *name, Millis *duration, GError **error)
{
    const char *text = cli_value(cli, name);
    return !text || parse_duration(text, duration) ||
           fail(error, ERROR_USAGE, "--%s takes seconds, or a time such as 90s, 30m or 2h, not '%s'", name, text);
}

bool cli_time(const Cli *cli, const char *name, Millis *epoch, GError **error)
{
    const char *text = cli_value(cli, name);
    if (!text || parse_time(text, epoch))
        return true;
    Millis ago;
    if (!parse_duration(text, &ago) || !g_ascii_isalpha(text[strlen(text) - 1]))
        return fail(error, ERROR_USAGE, "--%s takes 2027-01-31, 2027-01-31T09:30:00Z or an age such as 2h, not '%s'",
                    name, text);
    *epoch = clock_epoch() - ago;
    return true;
}

cJSON *cli_pairs(const Cli *cli, const char *name, GError **error)
{
    g_autoptr(cJSON) pairs = cJSON_CreateObject();
    FOR_EACH (const char, pair, cli_values(cli, name)) {
        const char *equals = strchr(pair, '=');
        if (!equals || equals == pair)
            return fail_null(error, ERROR_USAGE, "--%s takes KEY=VALUE, not '%s'", name, pair);
        g_autofree char *key = g_strstrip(g_strndup(pair, (gsize)(equals - pair)));
        cJSON_DeleteItemFromObjectCaseSensitive(pairs, key); // the last one wins
        cJSON_AddStringToObject(pairs, key, equals + 1);
    }
    return g_steal_pointer(&pairs);
}

Loop *cli_loop(Cli *cli)
{
    if (!cli->loop)
        signals_interrupt(cli->loop = loop_new());
    return cli->loop;
}

Settings *cli_settings(Cli *cli, GError **error)
{
    if (!cli->settings)
        cli->settings = settings_load(cli_value(cli, "project"), cli_value(cli, "env"), error);
    return cli->settings;
}

Api *cli_api(Cli *cli, GError **error)
{
    if (!cli->api && cli_settings(cli, error))
        cli->api = api_new(cli_loop(cli), cli->user, cli->settings, cli_value(cli, "profile"), error);
    return cli->api;
}

History *cli_history(Cli *cli, bool writable, GError **error)
{
    if (!cli_settings(cli, error))
        return NULL;
    if (!settings_root(cli->settings))
        return fail_null(error, ERROR_USAGE, "there is no config/project.yaml here or above. Pass --project DIR.");
    return history_new(settings_root(cli->settings), cli->user, writable);
}

void cli_log(Cli *cli, const char *action, const char *summary, bool ok)
{
    g_autofree char *redacted = cli->api ? http_redact(cli->api->http, summary) : g_strdup(summary);
    if (cli->settings)
        opslog_append(cli->settings, cli->user, cli_value(cli, "role"), action, redacted, ok);
}
