#include "printout/page.h"

#include "api/trace.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "net/reply.h"
#include "printout/printout.h"

#include <string.h>

// The page sets this variable to base64 of percent-encoded JSON.
#define MODEL_VARIABLE "__DATABRICKS_NOTEBOOK_MODEL"
#define BASE64_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/="
#define SKIPPED "Command skipped"
#define LONGEST_CELL_TIME (1000 * HOUR)
#define MOST_COLUMNS 1000

// The page's scripts may name the variable too, so this looks for where it is given a text.
static char *find_encoded_model(const char *page)
{
    for (const char *at = page; (at = strstr(at, MODEL_VARIABLE));) {
        at += strlen(MODEL_VARIABLE);
        at += strspn(at, " =");
        if (*at != '\'' && *at != '"')
            continue;
        size_t length = strspn(at + 1, BASE64_CHARACTERS);
        if (length > 0 && at[1 + length] == *at)
            return g_strndup(at + 1, length);
    }
    return NULL;
}

static cJSON *decode_model(const char *page, GError **error)
{
    g_autofree char *encoded = find_encoded_model(page);
    gsize size = 0;
    if (encoded && strlen(encoded) > 1)
        g_base64_decode_inplace(encoded, &size);
    g_autoptr(GBytes) json = size ? g_uri_unescape_bytes(encoded, (gssize)size, NULL, NULL) : NULL;
    if (json && json_has_more_values(json, MOST_REPLY_VALUES))
        return fail_null(error, ERROR_REFUSED, "it holds more than the limit of %zu values", MOST_REPLY_VALUES);
    g_autoptr(cJSON) model = json ? json_parse_bytes(json) : NULL;
    if (!cJSON_IsArray(json_get(model, "commands")))
        return fail_null(error, ERROR_REFUSED, "the workspace's page is in a format that this version does not know");
    return g_steal_pointer(&model);
}

// A table's value may be of any type, a list or a struct too.
static cJSON *value_as_text(const cJSON *value)
{
    if (cJSON_IsNull(value))
        return cJSON_CreateNull();
    g_autofree char *text = json_text(value, NULL) ? text_printable(json_text(value, NULL)) : json_print(value);
    return cJSON_CreateString(text);
}

static void add_table(cJSON *cell, const cJSON *result)
{
    g_autoptr(cJSON) table = cJSON_CreateObject();
    cJSON *columns = json_set(table, "columns", cJSON_CreateArray());
    guint width = 0;
    const cJSON *column, *values;
    cJSON_ArrayForEach (column, json_get(result, "schema")) {
        if (width == MOST_COLUMNS)
            break;
        g_autofree char *name = text_printable(json_text_or(column, "name", ""));
        json_append_text(columns, name);
        width++;
    }
    if (width == 0) // a statement that gives no rows
        return;
    cJSON *rows = json_set(table, "rows", cJSON_CreateArray());
    cJSON_ArrayForEach (values, json_get(result, "data")) {
        cJSON *row = cJSON_CreateArray();
        const cJSON *value = values->child;
        for (guint i = 0; i < width && value; i++, value = value->next)
            cJSON_AddItemToArray(row, value_as_text(value));
        cJSON_AddItemToArray(rows, row);
    }
    if (json_true(result, "overflow") || column)
        json_set_bool(table, "truncated", true);
    cell_add_output(cell, g_steal_pointer(&table));
}

// A bundle holds one value in several forms.
static void add_bundle(cJSON *cell, const cJSON *forms)
{
    const char *plain = json_text(forms, "text/plain");
    const cJSON *form;
    cJSON_ArrayForEach (form, forms) {
        if (form->string && g_str_has_prefix(form->string, "image/")) {
            cell_add_text(cell, "[an image]");
            return;
        }
    }
    cell_add_text(cell, plain || !json_get(forms, "text/html") ? plain : "[HTML]");
}

// Older runtimes wrap even plain output in HTML. Any other HTML is a page of the notebook's own making.
static void add_html(cJSON *cell, const char *html)
{
    bool is_printed_text = html && g_regex_match_simple("^\\s*<div class=.ansiout", html, G_REGEX_RAW, 0);
    g_autofree char *text = is_printed_text ? trace_as_plain_text(html) : NULL;
    cell_add_text(cell, text ? text : "[HTML]");
}

static void add_result(cJSON *cell, const cJSON *result)
{
    const char *type = json_text(result, "type");
    const cJSON *data = json_get(result, "data"), *part;
    if (streq(type, "listResults")) {
        cJSON_ArrayForEach (part, data)
            add_result(cell, part);
    } else if (streq(type, "table")) {
        add_table(cell, result);
    } else if (streq(type, "mimeBundle")) {
        add_bundle(cell, data);
    } else if (text_in(type, "html htmlSandbox")) {
        add_html(cell, json_text(data, NULL));
    } else if (streq(type, "image")) {
        cell_add_text(cell, "[an image]");
    } else if (text_in(type, "ansi raw text")) {
        cell_add_text(cell, json_text(data, NULL));
    } else if (result && !cJSON_IsNull(result) && !streq(type, "exit")) { // the exit value is the task's result
        cell_add_text(cell, "[output of another kind]");
    }
}

static bool has_result_of_type(const cJSON *result, const char *type)
{
    const cJSON *part;
    if (json_is(result, "type", "listResults"))
        cJSON_ArrayForEach (part, json_get(result, "data"))
            if (json_is(part, "type", type))
                return true;
    return json_is(result, "type", type);
}

static bool is_code(const cJSON *command)
{
    const char *code = json_text_or(command, "command", "");
    code += strspn(code, " \t\r\n");
    return *code && !g_str_has_prefix(code, "%md");
}

static bool was_skipped(const cJSON *command)
{
    const cJSON *result = json_get(command, "results");
    if (json_is(result, "type", "listResults"))
        result = cJSON_GetArrayItem(json_get(result, "data"), 0);
    return json_is(command, "errorSummary", SKIPPED) ||
           (!json_is(result, "type", "ansi") && json_is(result, "data", SKIPPED));
}

static void set_printable(cJSON *cell, const char *key, const char *text)
{
    g_autofree char *printable = text_printable(text ? text : "");
    if (*g_strchomp(printable))
        json_set_text(cell, key, printable);
}

static void set_error(cJSON *cell, const cJSON *command)
{
    g_autofree char *summary = trace_as_plain_text(json_text_or(command, "errorSummary", ""));
    g_autofree char *trace = trace_as_plain_text(json_text_or(command, "error", ""));
    g_autofree char *both = g_strjoin(*trace ? "\n" : "", trace, summary, NULL);
    json_set_bool(cell, "failed", true);
    set_printable(cell, "error", strstr(trace, g_strstrip(summary)) ? trace : both);
}

static void read_cell(cJSON *cell, guint number, const cJSON *command)
{
    json_set_int(cell, "number", number);
    set_printable(cell, "title", json_text(command, "commandTitle"));
    set_printable(cell, "code", json_text(command, "command"));
    gint64 start = json_int(command, "startTime"), finish = json_int(command, "finishTime");
    if (start > 0 && finish >= start)
        json_set_int(cell, "duration_ms", MIN(finish - start, LONGEST_CELL_TIME));
    add_result(cell, json_get(command, "results"));
    if (json_is(command, "state", "error"))
        set_error(cell, command);
}

// A position is a fraction, so that a cell can be put between two others.
static int compare_positions(const void *a, const void *b)
{
    double first = g_ascii_strtod(json_text_or(*(cJSON *const *)a, "position", "0"), NULL);
    double second = g_ascii_strtod(json_text_or(*(cJSON *const *)b, "position", "0"), NULL);
    return (first > second) - (first < second);
}

cJSON *page_read(const char *page, bool *is_complete, GError **error)
{
    g_autoptr(cJSON) model = decode_model(page, error);
    if (!model)
        return NULL;
    g_autoptr(GPtrArray) commands = g_ptr_array_new();
    cJSON *unsorted;
    cJSON_ArrayForEach (unsorted, json_get(model, "commands"))
        g_ptr_array_add(commands, unsorted);
    g_ptr_array_sort(commands, compare_positions);

    cJSON *printout = printout_new();
    *is_complete = true;
    bool has_stopped = false; // the notebook has failed or exited, so no later cell is waited for
    guint number = 0;
    FOR_EACH (const cJSON, command, commands) {
        number++;
        if (!is_code(command) || was_skipped(command))
            continue;
        const cJSON *results = json_get(command, "results");
        bool has_failed = json_is(command, "state", "error");
        bool has_results = cJSON_IsObject(results) || has_failed;
        if (!has_stopped && (!has_results || json_is(command, "state", "running")))
            *is_complete = false;
        if (has_results || json_int(command, "startTime") > 0)
            read_cell(json_append_object(json_get(printout, "cells")), number, command);
        has_stopped |= has_failed || has_result_of_type(results, "exit");
    }
    return printout;
}
