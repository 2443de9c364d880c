#include "report/cells.h"

#include "api/trace.h"
#include "base/each.h"
#include "base/text.h"
#include "printout/printout.h"
#include "report/table.h"

#include <string.h>

#define LONGEST_LABEL 60
#define SLOWEST_SHOWN 3
#define LAST_LINES_SHOWN 20
#define CODE_LINES_SHOWN 20
#define LAST_ROWS_SHOWN 10 // of a table among those lines, so that its titles are too

// The first line that says something: not a blank one, nor a magic such as %sql alone.
static char *first_line_of(const char *code)
{
    code += strspn(code, " \t\n");
    size_t magic = *code == '%' ? strcspn(code, " \n") : 0;
    if (magic && code[magic] == '\n')
        code += magic + strspn(code + magic, " \t\n");
    return g_strndup(code, strcspn(code, "\n"));
}

// "cell 2", after its iteration if it has one.
static GString *cell_place(const cJSON *cell)
{
    GString *label = g_string_new(NULL);
    if (json_get(cell, "iteration"))
        g_string_printf(label, "iteration %s", json_text(cell, "iteration"));
    if (json_get(cell, "number"))
        g_string_append_printf(label, "%scell %s", label->len ? ", " : "", json_text(cell, "number"));
    return label;
}

// "cell 3 (Load orders)", with its title or else its first line of code.
static char *cell_label(const cJSON *cell)
{
    GString *label = cell_place(cell);
    if (json_get(cell, "number")) {
        g_autofree char *line = first_line_of(json_text_or(cell, "code", ""));
        g_autofree char *name = text_one_line(json_text_or(cell, "title", line), LONGEST_LABEL);
        g_string_append_printf(label, " (%s)", name);
    }
    return g_string_free(label, false);
}

char *cell_heading(const cJSON *cell)
{
    g_autofree char *label = cell_label(cell);
    if (!json_get(cell, "duration_ms"))
        return *label ? g_steal_pointer(&label) : NULL;
    g_autofree char *duration = format_duration(json_int(cell, "duration_ms"));
    return g_strdup_printf("%s, %s", label, duration);
}

static void add_row(Table *table, guint width, const cJSON *row)
{
    g_autofree const char **texts = g_new0(const char *, width);
    guint column = 0;
    for (const cJSON *value = row->child; value && column < width; value = value->next)
        texts[column++] = cJSON_IsNull(value) ? "NULL" : value->valuestring;
    table_add(table, texts);
}

static void append_table(GString *text, const cJSON *output, guint most_rows)
{
    guint width = (guint)cJSON_GetArraySize(json_get(output, "columns"));
    Table *table = table_new_in(text, width);
    add_row(table, width, json_get(output, "columns"));
    const cJSON *row = json_get(output, "rows")->child;
    for (guint i = 0; row && i < most_rows; i++, row = row->next)
        add_row(table, width, row);
    table_end(table);
    if (row || json_true(output, "truncated"))
        g_string_append(text, "(the table has more)\n");
}

static void append_outputs(GString *text, const cJSON *cell, guint most_rows)
{
    const cJSON *output;
    cJSON_ArrayForEach (output, json_get(cell, "outputs")) {
        if (json_get(output, "columns"))
            append_table(text, output, most_rows);
        else
            g_string_append_printf(text, "%s\n", json_text(output, "text"));
    }
}

static void append_note(GString *text, const cJSON *printout)
{
    if (json_get(printout, "note"))
        g_string_append_printf(text, "(%s)\n", json_text(printout, "note"));
}

char *printout_text(const cJSON *printout, bool with_errors)
{
    GString *text = g_string_new(NULL);
    const cJSON *cell;
    cJSON_ArrayForEach (cell, json_get(printout, "cells")) {
        g_autofree char *heading = cell_heading(cell);
        if (heading)
            g_string_append_printf(text, "--- %s%s ---\n", heading, json_true(cell, "failed") ? ", FAILED" : "");
        append_outputs(text, cell, G_MAXUINT);
        g_autofree char *error = with_errors ? trace_shorten(json_text(cell, "error"), TRACE_LINES_SHOWN) : NULL;
        if (error)
            g_string_append_printf(text, "%s\n", error);
    }
    append_note(text, printout);
    return g_string_free(text, false);
}

static void append_indented(GString *text, char **lines, guint from, guint to)
{
    for (guint i = from; i < to; i++)
        g_string_append_printf(text, "  %s\n", lines[i]);
}

// In a loop, only the iteration that failed counts.
static void append_last_output(GString *text, const cJSON *printout, const cJSON *failed)
{
    g_autoptr(GString) all = g_string_new(NULL);
    const cJSON *cell;
    cJSON_ArrayForEach (cell, json_get(printout, "cells"))
        if (!failed || json_int(cell, "iteration") == json_int(failed, "iteration"))
            append_outputs(all, cell, LAST_ROWS_SHOWN);
    g_auto(GStrv) lines = text_lines(all->str);
    guint count = g_strv_length(lines);
    if (count > 0)
        g_string_append(text, "Last output:\n");
    append_indented(text, lines, count - MIN(count, LAST_LINES_SHOWN), count);
}

char *printout_failure_text(const cJSON *printout, bool with_output)
{
    GString *text = g_string_new(NULL);
    const cJSON *failed = printout_failed_cell(printout);
    if (with_output) {
        append_last_output(text, printout, failed);
        if (text->len == 0)
            append_note(text, printout);
    }
    if (!failed)
        return g_string_free(text, false);
    // Without a title, a cell's label would repeat the code that follows.
    g_autofree char *label = json_get(failed, "title") ? cell_label(failed) : g_string_free(cell_place(failed), false);
    g_auto(GStrv) code = text_lines(json_text(failed, "code"));
    guint count = g_strv_length(code);
    g_string_append_printf(text, "Failed in %s:\n", label);
    append_indented(text, code, 0, MIN(count, CODE_LINES_SHOWN));
    if (count > CODE_LINES_SHOWN)
        g_string_append_printf(text, "  (%u more lines)\n", count - CODE_LINES_SHOWN);
    return g_string_free(text, false);
}

char *printout_slowest_text(const cJSON *printout)
{
    g_autoptr(GPtrArray) cells = printout_slowest_cells(printout, SLOWEST_SHOWN);
    g_autoptr(GPtrArray) headings = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const cJSON, cell, cells)
        g_ptr_array_add(headings, cell_heading(cell));
    return headings->len ? text_join(headings, "; ", SLOWEST_SHOWN) : NULL;
}

char *task_times_text(const TaskRun *task)
{
    if (!task_run_has_times(task))
        return NULL;
    g_autofree char *queued = format_duration(task->queued);
    g_autofree char *starting = format_duration(task->starting);
    g_autofree char *running = format_duration(task->running);
    return g_strdup_printf("queued %s, starting %s, running %s", queued, starting, running);
}
