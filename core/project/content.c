#include "project/content.h"

#include "base/each.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "project/replace.h"

#include <string.h>
#include <sys/stat.h>

// This much of a file tells whether it is a notebook.
#define HEAD_SIZE 4096
// What GLib gives for a character whose last bytes are missing.
#define PARTIAL_CHARACTER ((gunichar)-2)
#define OLDEST_NBFORMAT 4

// What the workspace accepts.
static const gsize size_limits[] = {
    [FORMAT_FILE] = 500 * MEGABYTE, [FORMAT_SOURCE] = 10 * MEGABYTE, [FORMAT_JUPYTER] = 100 * MEGABYTE};

static bool check_size(const Item *item, gsize size, GError **error)
{
    gsize limit = size_limits[item->format];
    if (size <= limit)
        return true;
    return fail(error, ERROR_USAGE,
                "%s is too large: a workspace takes such a %s up to %zu MB. Shrink it, " OR_EXCLUDE_IT, item->path,
                item->format == FORMAT_FILE ? "file" : "notebook", limit / MEGABYTE);
}

bool content_identify(Item *item, GError **error)
{
    g_autoptr(FILE) file = fopen(item->path, "rb");
    struct stat status;
    if (!file || fstat(fileno(file), &status) != 0)
        return file_fail(error, "read", item->path);
    char head[HEAD_SIZE];
    gsize length = fread(head, 1, sizeof head, file);
    gsize padding = 0;
    while (padding < length && !g_ascii_isgraph(head[padding]))
        padding++;
    g_autoptr(GBytes) start = g_bytes_new(head + padding, length - padding);
    item->format = notebook_format(item->path, start, &item->language);
    if (item->format != FORMAT_FILE && memchr(head, 0, length))
        return fail(error, ERROR_USAGE,
                    "%s is a notebook saved as UTF-16 or UTF-32, which a workspace would take for a plain file. "
                    "Save it with the UTF-8 encoding, " OR_EXCLUDE_IT,
                    item->path);
    return check_size(item, (gsize)status.st_size, error);
}

// Always false.
static bool name_user_of_transform(const Item *item, GError **error)
{
    error_append(error, "The value is needed for %s.", item->path);
    return false;
}

// Text has no NUL, and is either UTF-8 or, like Latin-1, free of control codes.
static bool is_text(const char *start, gsize length)
{
    const char *end;
    if (memchr(start, 0, length))
        return false;
    if (g_utf8_validate_len(start, length, &end) ||
        g_utf8_get_char_validated(end, start + length - end) == PARTIAL_CHARACTER)
        return true;
    for (gsize i = 0; i < length; i++)
        if (g_ascii_iscntrl(start[i]) && !g_ascii_isspace(start[i]))
            return false;
    return true;
}

// UTF-16 and UTF-32 spell ASCII with NULs between. This gives the ASCII.
static char *narrow(const char *wide, gsize length)
{
    GString *ascii = g_string_new(NULL);
    for (gsize i = 0; i < length; i++)
        if (wide[i] && !(wide[i] & 0x80))
            g_string_append_c(ascii, wide[i]);
    return g_string_free(ascii, false);
}

// To deploy such text as it is would leave, say, the name of another environment's catalog in it.
static bool check_wide_text(const Item *item, const char *block, gsize length, const GPtrArray *transforms,
                            GError **error)
{
    g_autofree char *ascii = narrow(block, length);
    g_autofree char *replaced = replace_text(transforms, ascii, error);
    if (!replaced)
        return name_user_of_transform(item, error);
    if (streq(replaced, ascii))
        return true;
    FOR_EACH (const Transform, transform, transforms)
        if (strstr(ascii, transform->pattern))
            return fail(error, ERROR_USAGE,
                        "%s is saved as UTF-16, so '%s' cannot be replaced in it. Save it with the UTF-8 encoding.",
                        item->path, transform->pattern);
    return true;
}

// UTF-16 starts with a byte order mark, and then usually has an ASCII character, which has a NUL on one side.
static bool is_utf16(const char *start, gsize length)
{
    if (length < 4)
        return false;
    bool little_endian = memcmp(start, "\xFF\xFE", 2) == 0 && start[2] && !start[3];
    bool big_endian = memcmp(start, "\xFE\xFF", 2) == 0 && !start[2];
    return little_endian || big_endian;
}

static bool stream_file(const Item *item, const GPtrArray *transforms, Sink sink, void *data, GError **error)
{
    g_autoptr(FILE) file = fopen(item->path, "rb");
    if (!file)
        return file_fail(error, "read", item->path);
    char block[FILE_BLOCK_SIZE];
    gsize length = fread(block, 1, sizeof block, file);
    gsize total = 0;
    g_autoptr(Replacer) replacer = replacer_new(transforms && is_text(block, length) ? transforms : NULL);
    bool wide = transforms && is_utf16(block, length);
    for (;; length = fread(block, 1, sizeof block, file)) {
        bool last = length < sizeof block;
        if (wide && !check_wide_text(item, block, length, transforms, error))
            return false;
        const GString *result = replacer_feed(replacer, block, length, last, error);
        if (!result)
            return name_user_of_transform(item, error);
        sink(data, result->str, result->len);
        total += result->len;
        if (last)
            break;
    }
    if (ferror(file))
        return file_fail(error, "read", item->path);
    return check_size(item, total, error);
}

// The workspace knows a notebook only by an exact first line.
static char *source_notebook(const Item *item, const char *text, const GPtrArray *transforms, GError **error)
{
    const char *mark = language_comment_mark(item->language);
    const char *header = strstr(text, mark);
    g_autofree char *body = replace_text(transforms, header ? header + strcspn(header, "\n") : "", error);
    if (!body) {
        name_user_of_transform(item, error);
        return NULL;
    }
    return g_strconcat(mark, " " NOTEBOOK_HEADER, body, NULL);
}

static bool transform_strings(cJSON *node, const GPtrArray *transforms, GError **error)
{
    for (; node; node = node->next) {
        if (cJSON_IsString(node)) {
            g_autofree char *text = replace_text(transforms, node->valuestring, error);
            if (!text)
                return false;
            cJSON_SetValuestring(node, text);
        }
        if (!transform_strings(node->child, transforms, error))
            return false;
    }
    return true;
}

// A pattern can span the lines that a cell's source is stored in.
static bool transform_cell(cJSON *cell, const GPtrArray *transforms, GError **error)
{
    const cJSON *source = json_get(cell, "source"), *line;
    g_autoptr(GString) before = g_string_new(json_text(source, NULL));
    cJSON_ArrayForEach (line, source)
        g_string_append(before, json_text_or(line, NULL, ""));
    g_autofree char *after = replace_text(transforms, before->str, error);
    if (!after)
        return false;
    if (streq(before->str, after))
        return true;
    cJSON *lines = json_set(cell, "source", cJSON_CreateArray());
    for (const char *at = after; *at;) {
        gsize length = strcspn(at, "\n");
        if (at[length] == '\n')
            length++;
        g_autofree char *text = g_strndup(at, length);
        json_append_text(lines, text);
        at += length;
    }
    return true;
}

// Transforms apply to the code and to the widgets' defaults, never to the JSON around them or to stored outputs.
static bool transform_jupyter(cJSON *notebook, const GPtrArray *transforms, GError **error)
{
    cJSON *cell, *metadata = json_get(notebook, "metadata");
    cJSON_ArrayForEach (cell, json_get(notebook, "cells"))
        if (!transform_cell(cell, transforms, error))
            return false;
    return transform_strings(metadata ? metadata->child : NULL, transforms, error);
}

static char *jupyter_notebook(const Item *item, const char *text, const GPtrArray *transforms, GError **error)
{
    g_autoptr(cJSON) original = json_parse(text, strlen(text));
    if (!cJSON_IsArray(json_get(original, "cells")) || json_int(original, "nbformat") < OLDEST_NBFORMAT)
        return fail_null(error, ERROR_USAGE,
                         "%s is not a valid Jupyter notebook (JSON, nbformat 4 or later). Repair it, " OR_EXCLUDE_IT,
                         item->path);
    g_autoptr(cJSON) notebook = cJSON_Duplicate(original, true);
    if (!cJSON_IsObject(json_get(notebook, "metadata"))) // a workspace would take it for a plain file
        json_set(notebook, "metadata", cJSON_CreateObject());
    if (!transform_jupyter(notebook, transforms, error)) {
        name_user_of_transform(item, error);
        return NULL;
    }
    g_autofree char *before = json_print(original);
    g_autofree char *after = json_print(notebook);
    return streq(before, after) ? g_strdup(text) : g_steal_pointer(&after);
}

// So that every checkout deploys the same bytes.
static void use_line_feeds(char *text)
{
    char *end = text;
    for (const char *at = text; *at; at++)
        if (at[0] != '\r' || at[1] != '\n')
            *end++ = *at;
    *end = '\0';
    if (!strchr(text, '\n'))
        g_strdelimit(text, "\r", '\n');
}

bool content_stream(const Item *item, const GPtrArray *transforms, Sink sink, void *data, GError **error)
{
    if (item->format == FORMAT_FILE)
        return stream_file(item, transforms, sink, data, error);
    g_autofree char *text = file_read_text(item->path, size_limits[item->format], error);
    if (!text)
        return false;
    use_line_feeds(text);
    g_autofree char *notebook = item->format == FORMAT_SOURCE ? source_notebook(item, text, transforms, error)
                                                              : jupyter_notebook(item, text, transforms, error);
    if (!notebook || !check_size(item, strlen(notebook), error))
        return false;
    sink(data, notebook, strlen(notebook));
    return true;
}
