#include "notebook/environment.h"

#include "base/each.h"
#include "base/text.h"

#include <string.h>

#define OUR_TABLE "[tool.databricks.environment]"
#define LONGEST_KEY 100

NotebookEnvironment environment_new(void)
{
    return (NotebookEnvironment){
        .dependencies = g_ptr_array_new_with_free_func(g_free),
        .others = g_ptr_array_new_with_free_func(g_free),
    };
}

void environment_clear(NotebookEnvironment *environment)
{
    g_clear_pointer(&environment->version, g_free);
    g_clear_pointer(&environment->base, g_free);
    g_clear_pointer(&environment->dependencies, g_ptr_array_unref);
    g_clear_pointer(&environment->others, g_ptr_array_unref);
}

// A key is repeated for each element of its list, so a long one gives way to its digest.
static char *short_key(const char *key)
{
    return strlen(key) > LONGEST_KEY ? text_digest(key) : g_strdup(key);
}

// A setting whose value is a list is added once for each element.
static void add_setting(NotebookEnvironment *environment, const char *key, const char *value)
{
    g_autofree char *text = g_strstrip(g_strdup(value));
    if (!*text)
        return;
    if (text_in(key, "environment_version client")) // the second is its older name
        text_assign(&environment->version, text);
    else if (streq(key, "base_environment"))
        text_assign(&environment->base, text);
    else if (streq(key, "dependencies"))
        g_ptr_array_add(environment->dependencies, g_steal_pointer(&text));
    else
        g_ptr_array_add(environment->others, g_strdup_printf("%s = %s", key, text));
}

// Reads the quoted string or bare word at *at, and moves past it.
static char *take_word(const char **at)
{
    const char *next = *at;
    GString *word = g_string_new(NULL);
    char quote = *next;
    if (quote == '"' || quote == '\'') {
        for (next++; *next && *next != quote; next++) {
            if (quote == '"' && next[0] == '\\' && (next[1] == '"' || next[1] == '\\'))
                next++;
            g_string_append_c(word, *next);
        }
        *at = *next ? next + 1 : next;
    } else {
        size_t length = strcspn(next, " \t\n,[]#");
        g_string_append_len(word, next, (gssize)length);
        *at = next + length;
    }
    return g_string_free(word, false);
}

// Reads the value of a key, which ends with its line unless it is a list. Gives what follows.
static const char *read_value(NotebookEnvironment *environment, const char *whole_key, const char *at)
{
    g_autofree char *key = short_key(whole_key);
    int open_lists = 0;
    while (*at && (*at != '\n' || open_lists > 0)) {
        if (*at == '#') {
            at += strcspn(at, "\n");
        } else if (strchr(" \t\n,[]", *at)) {
            open_lists += (*at == '[') - (*at == ']');
            at++;
        } else {
            g_autofree char *word = take_word(&at);
            add_setting(environment, key, word);
        }
    }
    return at;
}

void environment_read_block(NotebookEnvironment *environment, const char *toml)
{
    for (const char *at = toml + strspn(toml, " \t\n"); *at; at += strspn(at, " \t\n")) {
        size_t length = strcspn(at, *at == '#' ? "\n" : "=\n");
        g_autofree char *key = g_strchomp(g_strndup(at, length));
        at += length;
        if (*at == '=')
            at = read_value(environment, key, at + 1);
        else if (!streq(key, OUR_TABLE))
            g_ptr_array_add(environment->others, g_steal_pointer(&key));
    }
}

static void read_json_value(NotebookEnvironment *environment, const char *key, const cJSON *value)
{
    const cJSON *element;
    cJSON_ArrayForEach (element, value)
        read_json_value(environment, key, element);
    add_setting(environment, key, cJSON_IsTrue(value) ? "true" : json_text_or(value, NULL, ""));
}

void environment_read_metadata(NotebookEnvironment *environment, const cJSON *metadata)
{
    if (!cJSON_IsObject(metadata))
        return;
    const cJSON *setting;
    cJSON_ArrayForEach (setting, metadata) {
        g_autofree char *key = short_key(setting->string);
        read_json_value(environment, key, setting);
    }
}

char *environment_describe(const NotebookEnvironment *environment)
{
    GString *text = g_string_new(NULL);
    if (environment->base)
        g_string_append_printf(text, "base_environment = %s\n", environment->base);
    FOR_EACH (const char, dependency, environment->dependencies)
        g_string_append_printf(text, "dependency = %s\n", dependency);
    FOR_EACH (const char, setting, environment->others)
        g_string_append_printf(text, "%s\n", setting);
    return g_string_free(text, false);
}
