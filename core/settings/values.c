#include "settings/values.h"

#include "base/each.h"
#include "base/text.h"

#include <string.h>

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"
#define NESTING_LIMIT 8

// The API's fields that hold only strings, even where they look like numbers or booleans. So do those whose last word
// is one of the second list, apart from a job's id.
#define TEXT_FIELDS \
    "spark_conf spark_env_vars custom_tags tags parameters base_parameters client default description dependencies " \
    "git_branch git_commit git_tag package password username region variables"
#define TEXT_ENDINGS "id ids key name path version"

static const char *closing_brace(const char *at)
{
    for (int open = 1; *at; at++) {
        if (*at == '{')
            open++;
        else if (*at == '}')
            open--;
        if (open == 0)
            return at;
    }
    return NULL;
}

static bool expand(const YamlNode *node, const char *at, const char *end, int depth, GString *out, GError **error);

// `name` points just past the "${", and `close` at the matching brace or is NULL.
static bool substitute(const YamlNode *node, const char *name, const char *close, int depth, GString *out,
                       GError **error)
{
    const char *after = name + strspn(name, NAME_CHARACTERS);
    bool has_default = after[0] == ':' && after[1] == '-';
    if (!close || after == name || (after != close && !has_default))
        return node_fail(node, error, "write a variable as ${NAME} or ${NAME:-default}, and a literal ${ as $${.");
    g_autofree char *variable = g_strndup(name, (gsize)(after - name));
    const char *value = g_getenv(variable);
    if (value && !g_utf8_validate(value, -1, NULL))
        return node_fail(node, error, "the variable %s is not UTF-8 text. Set it again in that encoding.", variable);
    if (value && *value) {
        g_string_append(out, value);
        return true;
    }
    if (!has_default)
        return node_fail(node, error, "the variable %s is %s. Export it, or give a default: ${%s:-value}.", variable,
                         value ? "empty" : "not set", variable);
    if (depth == NESTING_LIMIT)
        return node_fail(node, error, "defaults nest deeper than the limit of %d. Use fewer.", NESTING_LIMIT);
    return expand(node, after + 2, close, depth + 1, out, error);
}

static bool expand(const YamlNode *node, const char *at, const char *end, int depth, GString *out, GError **error)
{
    while (at < end) {
        if (strncmp(at, "$${", 3) == 0) {
            g_string_append(out, "${");
            at += 3;
        } else if (strncmp(at, "${", 2) == 0) {
            const char *close = closing_brace(at + 2);
            if (!substitute(node, at + 2, close, depth, out, error))
                return false;
            at = close + 1;
        } else {
            g_string_append_c(out, *at++);
        }
    }
    return true;
}

char *node_expand(const YamlNode *node, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    if (!expand(node, node->text, node->text + strlen(node->text), 0, out, error))
        return NULL;
    return g_string_free(g_steal_pointer(&out), false);
}

bool node_text(const YamlNode *node, char **text, GError **error)
{
    *text = node ? node_expand(node, error) : NULL;
    if (!*text)
        return !node;
    if (!*g_strstrip(*text))
        g_clear_pointer(text, g_free);
    return true;
}

bool node_flag(const YamlNode *node, bool *flag, GError **error)
{
    g_autofree char *text = NULL;
    if (!node_text(node, &text, error))
        return false;
    if (!text)
        return true;
    g_autofree char *word = g_ascii_strdown(text, -1);
    *flag = text_in(word, "true yes on 1");
    if (*flag || text_in(word, "false no off 0"))
        return true;
    return node_fail(node, error, "write true or false, not '%s'.", text);
}

bool node_number(const YamlNode *node, int least, int most, int *number, GError **error)
{
    g_autofree char *text = NULL;
    if (!node_text(node, &text, error))
        return false;
    gint64 parsed = *number;
    if (text && !g_ascii_string_to_signed(text, 10, least, most, &parsed, NULL))
        return node_fail(node, error, "write a whole number from %d to %d, not '%s'.", least, most, text);
    *number = (int)parsed;
    return true;
}

bool node_duration(const YamlNode *node, Millis *duration, GError **error)
{
    g_autofree char *text = NULL;
    if (!node_text(node, &text, error))
        return false;
    if (!text || parse_duration(text, duration))
        return true;
    return node_fail(node, error, "write seconds, or a time such as 90s, 30m or 2h, not '%s'.", text);
}

static cJSON *typed_json(const char *text)
{
    if (text_in(text, "true True TRUE false False FALSE"))
        return cJSON_CreateBool(g_ascii_tolower(*text) == 't');
    const char *digits = text + (*text == '-');
    bool only_digits = *digits && strspn(digits, G_CSET_DIGITS) == strlen(digits);
    bool has_leading_zero = digits[0] == '0' && digits[1];
    bool integer = only_digits && !has_leading_zero;
    return integer ? cJSON_CreateRaw(text) : cJSON_CreateString(text);
}

static bool holds_only_text(const char *field)
{
    if (!field || streq(field, "job_id"))
        return false;
    const char *gap = strrchr(field, '_');
    return text_in(field, TEXT_FIELDS) || text_in(gap ? gap + 1 : field, TEXT_ENDINGS);
}

static cJSON *convert(const YamlNode *node, bool only_text, GError **error)
{
    only_text = only_text || holds_only_text(node->key);
    if (node->kind == NODE_TEXT) {
        g_autofree char *text = node_expand(node, error);
        if (!text)
            return NULL;
        return only_text || node->quoted ? cJSON_CreateString(text) : typed_json(text);
    }
    g_autoptr(cJSON) json = node->kind == NODE_MAP ? cJSON_CreateObject() : cJSON_CreateArray();
    FOR_EACH (const YamlNode, child, node->children) {
        if (node_is_null(child))
            continue;
        cJSON *value = convert(child, only_text, error);
        if (!value)
            return NULL;
        if (node->kind == NODE_MAP)
            cJSON_AddItemToObject(json, child->key, value);
        else
            cJSON_AddItemToArray(json, value);
    }
    return g_steal_pointer(&json);
}

cJSON *node_json(const YamlNode *node, GError **error)
{
    return convert(node, false, error);
}
