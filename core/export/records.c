#include "export/records.h"

#include "base/error.h"
#include "base/file.h"

#include <string.h>

// Files that were joined together may each have brought a byte order mark.
static const char *skip_space(const char *at)
{
    for (;;) {
        if (g_ascii_isspace(*at))
            at++;
        else if (strncmp(at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
            at += strlen(BYTE_ORDER_MARK);
        else
            return at;
    }
}

// Finds where an object or array ends, by its brackets alone; NULL if it does not.
static const char *end_of_value(const char *at)
{
    bool in_string = false;
    for (int depth = 0; *at; at++) {
        if (in_string && *at == '\\' && at[1]) {
            at++;
        } else if (*at == '"') {
            in_string = !in_string;
        } else if (!in_string && (*at == '{' || *at == '[')) {
            depth++;
        } else if (!in_string && (*at == '}' || *at == ']')) {
            depth--;
            if (depth == 0)
                return at + 1;
        }
    }
    return NULL;
}

static bool holds_only_objects(const cJSON *array)
{
    const cJSON *item;
    cJSON_ArrayForEach (item, array)
        if (!cJSON_IsObject(item))
            return false;
    return cJSON_IsArray(array);
}

// A record may have a `data` of its own, but unlike a page it has an id.
static bool is_page(const cJSON *value)
{
    return holds_only_objects(json_get(value, "data")) && !json_get(value, "id");
}

typedef struct {
    RecordHandler handle;
    void *data;
    bool *more_pages;
} RecordReader;

static bool read_value(const RecordReader *reader, const cJSON *value)
{
    const cJSON *item;
    if (cJSON_IsArray(value)) {
        cJSON_ArrayForEach (item, value)
            if (!read_value(reader, item))
                return false;
    } else if (is_page(value)) {
        *reader->more_pages = json_text_or(value, "nextCursor", NULL) != NULL;
        cJSON_ArrayForEach (item, json_get(value, "data"))
            reader->handle(item, reader->data);
    } else if (cJSON_IsObject(value)) {
        reader->handle(value, reader->data);
    } else {
        return false;
    }
    return true;
}

static bool fail_at(const char *text, const char *at, const char *name, const char *problem, GError **error)
{
    int line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return fail(error, ERROR_USAGE,
                "%s:%d: %s. It takes JSON Lines, an array of objects, or pages of {\"data\": [...]}.", name, line,
                problem);
}

bool records_read(const char *text, const char *name, RecordHandler handle, void *data, bool *more_pages,
                  GError **error)
{
    RecordReader reader = {handle, data, more_pages};
    for (const char *at = skip_space(text), *end; *at; at = skip_space(end)) {
        end = *at == '{' || *at == '[' ? end_of_value(at) : NULL;
        g_autoptr(cJSON) value = end ? json_parse(at, (size_t)(end - at)) : NULL;
        if (!value)
            return fail_at(text, at, name, "what starts here is not a whole JSON object or array", error);
        if (!read_value(&reader, value))
            return fail_at(text, at, name, "this array holds something other than objects", error);
    }
    return true;
}
