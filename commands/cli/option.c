#include "cli/option.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

void options_collect(GPtrArray *options, const Option *rows)
{
    for (const Option *row = rows; row->name || row->shared; row++)
        g_ptr_array_add(options, (Option *)(row->shared ? row->shared : row));
}

const void *option_destination(const Option *option)
{
    const void *destinations[] = {option->flag,   option->text,     option->list, option->pairs,
                                  option->number, option->duration, option->time};
    for (size_t i = 0; i < G_N_ELEMENTS(destinations); i++)
        if (destinations[i])
            return destinations[i];
    return NULL;
}

bool option_repeats(const Option *option)
{
    return option->list || option->pairs;
}

void option_prepare(const Option *option)
{
    // Every command is tested with --help, so a row that is wrong cannot go unnoticed.
    g_assert(option_destination(option) != NULL);
    g_assert((option->flag != NULL) == (option->placeholder == NULL));
    g_assert(!option->number || option->least < option->most);
    if (option->list)
        *option->list = g_ptr_array_new();
    if (option->pairs)
        *option->pairs = cJSON_CreateObject();
}

void option_release(const Option *option)
{
    if (option->list)
        g_clear_pointer(option->list, g_ptr_array_unref);
    if (option->pairs)
        g_clear_pointer(option->pairs, cJSON_Delete);
}

bool option_converts(const Option *option)
{
    return option->pairs || option->number || option->duration || option->time;
}

static bool store_pair(const Option *option, const char *typed, GError **error)
{
    const char *equals = strchr(typed, '=');
    if (!equals || equals == typed)
        return fail(error, ERROR_USAGE, "--%s takes KEY=VALUE, not '%s'", option->name, typed);
    g_autofree char *key = g_strstrip(g_strndup(typed, (gsize)(equals - typed)));
    const char *value = equals + 1;
    const cJSON *earlier = cJSON_GetObjectItemCaseSensitive(*option->pairs, key);
    // The message leaves the values out, since they may be secrets.
    if (earlier && !streq(earlier->valuestring, value))
        return fail(error, ERROR_USAGE, "--%s gives '%s' twice, with different values", option->name, key);
    if (!earlier)
        cJSON_AddStringToObject(*option->pairs, key, value);
    return true;
}

static bool store_number(const Option *option, const char *typed, GError **error)
{
    if (g_ascii_string_to_signed(typed, 10, option->least, option->most, option->number, NULL))
        return true;
    g_set_error(error, ERROR_DOMAIN, ERROR_USAGE,
                "--%s takes a whole number from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT ", not '%s'", option->name,
                option->least, option->most, typed);
    if (streq(option->name, "jobs") && g_ascii_isalpha(*typed))
        error_append(error, "To run a declared job, write --job %s.", typed);
    return false;
}

static bool store_duration(const Option *option, const char *typed, GError **error)
{
    if (parse_duration(typed, option->duration))
        return true;
    return fail(error, ERROR_USAGE, "--%s takes seconds, or a time such as 90s, 30m or 2h, not '%s'", option->name,
                typed);
}

static bool store_time(const Option *option, const char *typed, GError **error)
{
    if (parse_time(typed, option->time))
        return true;
    // An age needs its unit, because a bare number could as well be a year or a timestamp.
    bool has_unit = g_ascii_isalpha(typed[strlen(typed) - 1]);
    Millis age;
    if (!has_unit || !parse_duration(typed, &age))
        return fail(error, ERROR_USAGE, "--%s takes 2027-01-31, 2027-01-31T09:30:00Z or an age such as 2h, not '%s'",
                    option->name, typed);
    *option->time = clock_epoch() - age;
    return true;
}

bool option_store(const Option *option, const char *typed, GError **error)
{
    if (option->pairs)
        return store_pair(option, typed, error);
    if (option->number)
        return store_number(option, typed, error);
    if (option->duration)
        return store_duration(option, typed, error);
    if (option->time)
        return store_time(option, typed, error);
    if (option->list)
        g_ptr_array_add(*option->list, (char *)typed);
    else if (option->text)
        *option->text = typed;
    else
        *option->flag = true;
    return true;
}
