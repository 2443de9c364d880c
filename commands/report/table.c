#include "report/table.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/terminal.h"

#include <string.h>

// How much is held back to measure the columns by.
#define MEASURED_BYTES ((gsize)256 * 1024)
// A longer cell is printed whole, but does not push the other rows apart.
#define WIDEST_COLUMN 80
#define GAP 2

struct Table {
    guint columns;
    gsize bytes; // so far
    int *widths;
    GPtrArray *held; // cells, row after row
    GString *text;   // NULL if it is printed
};

Table *table_new(guint columns)
{
    Table *table = g_new(Table, 1);
    *table = (Table){columns, .widths = g_new0(int, columns), .held = g_ptr_array_new_with_free_func(g_free)};
    return table;
}

Table *table_new_in(GString *text, guint columns)
{
    Table *table = table_new(columns);
    table->text = text;
    return table;
}

static void print_held(Table *table)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < table->held->len; i++) {
        const char *cell = table->held->pdata[i];
        guint column = i % table->columns;
        int padding = MAX(table->widths[column] - terminal_width_of(cell), 0) + GAP;
        g_string_append_printf(line, "%s%*s", cell, padding, "");
        if (column + 1 == table->columns) {
            g_string_truncate(line, strlen(g_strchomp(line->str)));
            g_string_append_c(line, '\n');
            if (table->text)
                g_string_append(table->text, line->str);
            else
                print_data(line->str, line->len);
            g_string_truncate(line, 0);
        }
    }
    g_ptr_array_set_size(table->held, 0);
}

void table_add(Table *table, const char *const *cells)
{
    bool measuring = table->bytes < MEASURED_BYTES;
    for (guint column = 0; column < table->columns; column++) {
        char *cell = g_strdelimit(text_printable(cells[column] ? cells[column] : ""), "\n\t", ' ');
        g_ptr_array_add(table->held, cell);
        table->bytes += strlen(cell) + GAP;
        if (measuring)
            table->widths[column] = CLAMP(terminal_width_of(cell), table->widths[column], WIDEST_COLUMN);
    }
    if (!measuring)
        print_held(table);
}

void table_end(Table *table)
{
    print_held(table);
    terminal_flush(NULL);
    g_ptr_array_unref(table->held);
    g_free(table->widths);
    g_free(table);
}

char *column_time(const cJSON *epoch_millis)
{
    Millis time = json_int(epoch_millis, NULL);
    return time > 0 ? format_time(time, false) : NULL;
}

static char *cell_of(const TableColumn *column, const cJSON *object)
{
    const cJSON *value = json_get(object, column->path);
    return column->format ? column->format(value) : g_strdup(json_text(value, NULL));
}

void table_print(const TableColumn *columns, const cJSON *objects)
{
    g_autoptr(GPtrArray) titles = g_ptr_array_new();
    for (const TableColumn *column = columns; column->title; column++)
        g_ptr_array_add(titles, (char *)column->title);
    g_autoptr(Table) table = table_new(titles->len);
    table_add(table, (const char *const *)titles->pdata);
    const cJSON *object;
    cJSON_ArrayForEach (object, objects) {
        g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
        for (const TableColumn *column = columns; column->title; column++)
            g_ptr_array_add(cells, cell_of(column, object));
        table_add(table, (const char *const *)cells->pdata);
    }
}

void table_print_one(const TableColumn *columns, const cJSON *object)
{
    g_autoptr(Table) table = table_new(2);
    for (const TableColumn *column = columns; column->title; column++) {
        g_autofree char *title = g_strconcat(column->title, ":", NULL), *cell = cell_of(column, object);
        if (cell && *cell)
            table_add(table, (const char *[]){title, cell});
    }
}
