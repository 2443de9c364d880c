#include "printout/printout.h"

#include "api/trace.h"
#include "base/clock.h"
#include "base/text.h"
#include "settings/secrets.h"

#include <string.h>

// What a trimmed printout keeps of a cell's code, and of the code and the error of a cell that failed.
#define CODE_KEPT 200
#define FAILURE_KEPT 20000
// A table gets at most this share of the room, so that it does not push out all that came before it.
#define TABLE_SHARE 4

cJSON *printout_new(void)
{
    cJSON *printout = cJSON_CreateObject();
    json_set(printout, "cells", cJSON_CreateArray());
    return printout;
}

void printout_add_text(cJSON *printout, const char *text)
{
    if (text && *text)
        cell_add_text(json_append_object(json_get(printout, "cells")), text);
}

void printout_note(cJSON *printout, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *before = json_text_or(printout, "note", "");
    if (strstr(before, sentence))
        return;
    g_autofree char *joined = g_strjoin(*before ? " " : "", before, sentence, NULL);
    g_autofree char *note = g_strdelimit(text_printable(joined), "\n", ' ');
    json_set_text(printout, "note", note);
}

void printout_note_missing(cJSON *printout, const char *reason)
{
    printout_note(printout, "The output is missing: %s", reason);
    json_set_bool(printout, "missing", true);
}

void cell_add_output(cJSON *cell, cJSON *output)
{
    cJSON *outputs = json_get(cell, "outputs");
    if (!outputs)
        outputs = json_set(cell, "outputs", cJSON_CreateArray());
    cJSON_AddItemToArray(outputs, output);
}

// A progress bar draws itself again after a carriage return, so only its last state is kept.
static char *without_overwritten_text(const char *text)
{
    GString *kept = g_string_new(NULL);
    gsize line_start = 0;
    for (const char *at = text; *at; at++) {
        if (*at != '\r')
            g_string_append_c(kept, *at);
        else if (at[1] && at[1] != '\n' && at[1] != '\r')
            g_string_truncate(kept, line_start);
        if (*at == '\n')
            line_start = kept->len;
    }
    return g_string_free(kept, false);
}

void cell_add_text(cJSON *cell, const char *text)
{
    g_autofree char *last_state = without_overwritten_text(text ? text : "");
    g_autofree char *printable = text_printable(last_state);
    if (!*g_strchomp(printable))
        return;
    cJSON *output = cJSON_CreateObject();
    json_set_text(output, "text", printable);
    cell_add_output(cell, output);
}

void printout_hide(cJSON *printout, const GPtrArray *secrets)
{
    cJSON *member;
    cJSON_ArrayForEach (member, printout)
        printout_hide(member, secrets);
    if (!cJSON_IsString(printout) || secrets->len == 0)
        return;
    g_autofree char *hidden = secrets_hide_known(secrets, printout->valuestring);
    if (!streq(hidden, printout->valuestring))
        cJSON_SetValuestring(printout, hidden);
}

static void keep_start(cJSON *cell, const char *key, gsize most)
{
    const char *text = json_text_or(cell, key, "");
    if (strlen(text) <= most)
        return;
    g_autofree char *start = g_strndup(text, (gsize)(g_utf8_find_prev_char(text, text + most) - text));
    g_autofree char *marked = g_strconcat(start, "…", NULL);
    json_set_text(cell, key, marked);
}

static gsize size_of(const cJSON *value)
{
    gsize size = 1 + strlen(json_text_or(value, NULL, ""));
    const cJSON *member;
    cJSON_ArrayForEach (member, value)
        size += size_of(member);
    return size;
}

// A text keeps its end, and a table its first rows. False if nothing of it fits.
static bool cut_output(cJSON *output, gsize most)
{
    const char *text = json_text(output, "text");
    if (text) {
        const char *end = text + strlen(text);
        const char *start = g_utf8_find_next_char(end - MIN(most, strlen(text)), end);
        if (!start)
            return false;
        g_autofree char *marked = g_strconcat("…", start, NULL);
        json_set_text(output, "text", marked);
        return true;
    }
    gsize size = size_of(json_get(output, "columns"));
    cJSON *kept = cJSON_CreateArray();
    const cJSON *row;
    cJSON_ArrayForEach (row, json_get(output, "rows")) {
        size += size_of(row);
        if (size > most)
            break;
        cJSON_AddItemToArray(kept, cJSON_Duplicate(row, true));
    }
    json_set(output, "rows", kept);
    json_set_bool(output, "truncated", true);
    return kept->child != NULL;
}

// Drops `excess` bytes from the first of the outputs, and gives what is still to be dropped.
static gsize drop_outputs(cJSON *outputs, gsize excess)
{
    while (excess > 0 && outputs && outputs->child) {
        gsize size = size_of(outputs->child);
        if (size <= excess || !cut_output(outputs->child, size - excess))
            cJSON_DeleteItemFromArray(outputs, 0);
        excess -= MIN(size, excess);
    }
    return excess;
}

void printout_trim(cJSON *printout, gsize most)
{
    gsize size = 0;
    cJSON *cell;
    cJSON_ArrayForEach (cell, json_get(printout, "cells")) {
        keep_start(cell, "code", json_true(cell, "failed") ? FAILURE_KEPT : CODE_KEPT);
        keep_start(cell, "title", CODE_KEPT);
        g_autofree char *error = trace_shorten(json_text(cell, "error"), TRACE_LINES_SHOWN);
        json_set_text(cell, "error", error);
        keep_start(cell, "error", FAILURE_KEPT);
        cJSON *output;
        cJSON_ArrayForEach (output, json_get(cell, "outputs")) {
            if (json_get(output, "rows") && size_of(output) > most / TABLE_SHARE)
                cut_output(output, most / TABLE_SHARE);
            size += size_of(output);
        }
    }
    if (size <= most)
        return;
    gsize excess = size - most;
    cJSON_ArrayForEach (cell, json_get(printout, "cells"))
        excess = drop_outputs(json_get(cell, "outputs"), excess);
    printout_note(printout, "Earlier output is left out here; `databricks-run logs` has all of it.");
}

const cJSON *printout_failed_cell(const cJSON *printout)
{
    const cJSON *cell;
    cJSON_ArrayForEach (cell, json_get(printout, "cells"))
        if (json_true(cell, "failed"))
            return cell;
    return NULL;
}

static int compare_slowest_first(const void *a, const void *b)
{
    gint64 first = json_int(*(cJSON *const *)a, "duration_ms"), second = json_int(*(cJSON *const *)b, "duration_ms");
    return (first < second) - (first > second);
}

GPtrArray *printout_slowest_cells(const cJSON *printout, guint most)
{
    GPtrArray *cells = g_ptr_array_new();
    guint timed = 0;
    cJSON *cell;
    cJSON_ArrayForEach (cell, json_get(printout, "cells")) {
        timed += json_get(cell, "duration_ms") != NULL;
        if (json_int(cell, "duration_ms") >= SECOND)
            g_ptr_array_add(cells, cell);
    }
    g_ptr_array_sort(cells, compare_slowest_first);
    g_ptr_array_set_size(cells, timed > 1 ? (int)MIN(cells->len, most) : 0);
    return cells;
}
