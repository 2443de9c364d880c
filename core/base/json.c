#include "base/json.h"

#include <string.h>

#define FIRST_C1_CONTROL 0x80
#define LAST_C1_CONTROL 0x9F

// Given the opening quote of a string in valid JSON, it gives the closing one.
static const char *end_of_string(const char *quote)
{
    const char *at = quote + 1;
    while (*at != '"')
        at += *at == '\\' ? 2 : 1;
    return at;
}

static const char *next_number(const char *at)
{
    for (; *at != '-' && !g_ascii_isdigit(*at); at++)
        if (*at == '"')
            at = end_of_string(at);
    return at;
}

// Turns the number nodes into raw ones with their digits from the text, and gives how far the text has been read. The
// numbers come in the same order in the tree as in the text.
static const char *keep_digits(cJSON *node, const char *cursor)
{
    for (; node; node = node->next) {
        if (!cJSON_IsNumber(node)) {
            cursor = keep_digits(node->child, cursor);
            continue;
        }
        cursor = next_number(cursor);
        size_t length = strspn(cursor, "+-.0123456789eE");
        node->type = cJSON_Raw;
        node->valuestring = memcpy(cJSON_malloc(length + 1), cursor, length);
        node->valuestring[length] = '\0';
        cursor += length;
    }
    return cursor;
}

// cJSON would cut a string short at a NUL, so that becomes the replacement character.
static void replace_nuls(char *text)
{
    for (char *at = strchr(text, '\\'); at && at[1]; at = strchr(at + 2, '\\'))
        if (strncmp(at + 1, "u0000", strlen("u0000")) == 0)
            memcpy(at + 1, "ufffd", strlen("ufffd")); // NOLINT(bugprone-not-null-terminated-result)
}

cJSON *json_parse(const char *text, size_t length)
{
    if (length == 0 || memchr(text, '\0', length))
        return NULL;
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    replace_nuls(valid);
    cJSON *value = cJSON_ParseWithOpts(valid, NULL, true);
    keep_digits(value, valid);
    return value;
}

cJSON *json_parse_bytes(GBytes *bytes)
{
    return json_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

bool json_has_more_values(GBytes *bytes, gsize most)
{
    gsize size;
    const char *text = g_bytes_get_data(bytes, &size);
    if (size <= most)
        return false;
    gsize count = 0;
    bool in_string = false;
    for (gsize i = 0; i < size && count <= most; i++) {
        if (text[i] == '"')
            in_string = !in_string;
        else if (text[i] == '\\')
            i++;
        else if (!in_string && (text[i] == ',' || text[i] == '[' || text[i] == '{'))
            count++;
    }
    return count > most;
}

// Takes what cJSON printed. It lays out with tabs, and leaves DEL and the C1 controls unescaped, which terminals obey.
static char *tidy(char *printed)
{
    GString *text = g_string_new(NULL);
    const char *at = printed ? printed : "";
    for (;;) {
        size_t plain = strcspn(at, "\t\x7F\xC2"); // in UTF-8, each C1 control starts with the last of these
        g_string_append_len(text, at, (gssize)plain);
        at += plain;
        if (!*at)
            break;
        if (*at == '\t') {
            g_string_append(text, at[-1] == ':' ? " " : "  ");
            at++;
        } else if (*at == '\x7F') {
            g_string_append(text, "\\u007f");
            at++;
        } else if ((guchar)at[1] >= FIRST_C1_CONTROL && (guchar)at[1] <= LAST_C1_CONTROL) {
            g_string_append_printf(text, "\\u%04x", (guchar)at[1]);
            at += 2;
        } else {
            g_string_append_c(text, *at);
            at++;
        }
    }
    cJSON_free(printed);
    return g_string_free(text, false);
}

char *json_print(const cJSON *value)
{
    return tidy(cJSON_PrintUnformatted(value));
}

char *json_print_pretty(const cJSON *value)
{
    return tidy(cJSON_Print(value));
}

cJSON *json_get(const cJSON *object, const char *path)
{
    if (!path)
        return (cJSON *)object;
    if (!cJSON_IsObject(object))
        return NULL;
    size_t length = strcspn(path, ".");
    for (cJSON *member = object->child; member; member = member->next)
        if (*member->string == *path && strncmp(member->string, path, length) == 0 && !member->string[length])
            return path[length] ? json_get(member, path + length + 1) : member;
    return NULL;
}

const char *json_text(const cJSON *object, const char *path)
{
    const cJSON *value = json_get(object, path);
    return value ? value->valuestring : NULL;
}

const char *json_text_or(const cJSON *object, const char *path, const char *fallback)
{
    const char *text = json_text(object, path);
    return text && *text ? text : fallback;
}

gint64 json_int(const cJSON *object, const char *path)
{
    return g_ascii_strtoll(json_text_or(object, path, "0"), NULL, 10);
}

bool json_true(const cJSON *object, const char *path)
{
    return cJSON_IsTrue(json_get(object, path));
}

bool json_is(const cJSON *object, const char *path, const char *text)
{
    return g_strcmp0(json_text(object, path), text) == 0;
}

static cJSON *set_member(cJSON *object, const char *key, cJSON *value)
{
    if (!cJSON_GetObjectItemCaseSensitive(object, key))
        cJSON_AddItemToObject(object, key, value);
    else
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
    return value;
}

cJSON *json_set(cJSON *object, const char *path, cJSON *value)
{
    if (!value)
        return NULL;
    const char *dot = strchr(path, '.');
    if (!dot)
        return set_member(object, path, value);
    g_autofree char *key = g_strndup(path, (gsize)(dot - path));
    cJSON *inner = json_get(object, key);
    if (!cJSON_IsObject(inner))
        inner = set_member(object, key, cJSON_CreateObject());
    return json_set(inner, dot + 1, value);
}

void json_set_text(cJSON *object, const char *path, const char *text)
{
    if (text)
        json_set(object, path, cJSON_CreateString(text));
}

cJSON *json_new_int(gint64 number)
{
    char digits[sizeof "-9223372036854775808"];
    g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, number);
    return cJSON_CreateRaw(digits);
}

void json_set_int(cJSON *object, const char *path, gint64 number)
{
    json_set(object, path, json_new_int(number));
}

void json_set_bool(cJSON *object, const char *path, bool flag)
{
    json_set(object, path, cJSON_CreateBool(flag));
}

cJSON *json_set_copy(cJSON *object, const char *path, const cJSON *value)
{
    return json_set(object, path, cJSON_Duplicate(value, true));
}

cJSON *json_array_at(cJSON *object, const char *path)
{
    cJSON *array = json_get(object, path);
    return cJSON_IsArray(array) ? array : json_set(object, path, cJSON_CreateArray());
}

void json_append_text(cJSON *array, const char *text)
{
    cJSON_AddItemToArray(array, cJSON_CreateString(text));
}

cJSON *json_append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

void json_merge(cJSON *object, const cJSON *overrides)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, overrides) {
        cJSON *old = cJSON_GetObjectItemCaseSensitive(object, member->string);
        if (cJSON_IsObject(old) && cJSON_IsObject(member))
            json_merge(old, member);
        else
            set_member(object, member->string, cJSON_Duplicate(member, true));
    }
}

void json_drop_empty(cJSON *value)
{
    for (cJSON *member = value->child, *next; member; member = next) {
        next = member->next;
        json_drop_empty(member);
        bool filled = member->child || cJSON_IsBool(member) || json_text_or(member, NULL, NULL);
        if (!filled && cJSON_IsObject(value))
            cJSON_Delete(cJSON_DetachItemViaPointer(value, member));
    }
}

void json_assign(cJSON **slot, const cJSON *value)
{
    cJSON *copy = cJSON_Duplicate(value, true);
    cJSON_Delete(*slot);
    *slot = copy;
}

int json_compare_keys(const void *a, const void *b)
{
    return strcmp((*(cJSON *const *)a)->string, (*(cJSON *const *)b)->string);
}

void json_remove(cJSON *object, const char *keys)
{
    g_auto(GStrv) each = g_strsplit(keys, " ", -1);
    for (char **key = each; *key; key++)
        cJSON_DeleteItemFromObjectCaseSensitive(object, *key);
}

bool json_contains(const cJSON *array, const cJSON *value)
{
    const cJSON *element;
    cJSON_ArrayForEach (element, array)
        if (cJSON_Compare(element, value, true))
            return true;
    return false;
}
