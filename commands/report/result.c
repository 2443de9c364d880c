#include "report/result.h"

#include "api/sql_result.h"
#include "base/text.h"
#include "report/table.h"

#include <string.h>

typedef struct {
    guint columns;
    GPtrArray *names; // char *
    bool *bare;       // by column: JSON has the type, so its values need no quotes
    gint64 rows;
    GString *line;
    Table *table;
} Printer;

static bool is_number(const SqlCell *cell)
{
    char *end;
    g_ascii_strtod(cell->text, &end);
    return !g_ascii_isspace(*cell->text) && end == cell->text + cell->length;
}

static void append_csv(GString *line, const SqlCell *cell)
{
    // A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
    bool formula = *cell->text && strchr("=+-@\t\r\n", *cell->text) && !is_number(cell);
    // Some locales split at semicolons or tabs; and quotes tell an empty text from NULL.
    if (!formula && cell->length > 0 && strcspn(cell->text, ",;\"\t\r\n") == cell->length) {
        g_string_append_len(line, cell->text, (gssize)cell->length);
        return;
    }
    g_string_append(line, formula ? "\"'" : "\"");
    for (gsize i = 0; i < cell->length; i++) {
        if (cell->text[i] == '"')
            g_string_append_c(line, '"');
        g_string_append_c(line, cell->text[i]);
    }
    g_string_append_c(line, '"');
}

static void append_json_text(GString *line, const char *text, gsize length)
{
    g_string_append_c(line, '"');
    for (const char *at = text; at < text + length; at++) {
        if (*at == '"' || *at == '\\')
            g_string_append_c(line, '\\');
        if ((guchar)*at < ' ')
            g_string_append_printf(line, "\\u%04x", *at);
        else
            g_string_append_c(line, *at);
    }
    g_string_append_c(line, '"');
}

static void append_json(GString *line, const SqlCell *cell, bool bare)
{
    if (!cell->text)
        g_string_append(line, "null");
    else if (bare && cell->length > 0 &&
             (strspn(cell->text, "0123456789+-.eE") == cell->length || text_in(cell->text, "true false")))
        g_string_append(line, cell->text);
    else // also NaN and Infinity
        append_json_text(line, cell->text, cell->length);
}

// The error has no message, because main() reports what could not be written.
static bool flush_line(Printer *printer, GError **error)
{
    bool written = print_data(printer->line->str, printer->line->len);
    g_string_truncate(printer->line, 0);
    return written || fail(error, ERROR_FAILED, "%s", "");
}

static bool print_table_row(const SqlCell *cells, void *self, GError **error)
{
    Printer *printer = self;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (const SqlCell *cell = cells; cell < cells + printer->columns; cell++)
        g_ptr_array_add(texts, cell->text ? g_utf8_make_valid(cell->text, (gssize)cell->length) : g_strdup("NULL"));
    table_add(printer->table, (const char *const *)texts->pdata);
    return flush_line(printer, error);
}

static bool print_csv_row(const SqlCell *cells, void *self, GError **error)
{
    Printer *printer = self;
    for (guint i = 0; i < printer->columns; i++) {
        if (cells[i].text)
            append_csv(printer->line, &cells[i]);
        else if (printer->columns == 1) // readers skip an empty line
            g_string_append(printer->line, "\"\"");
        g_string_append_c(printer->line, i + 1 < printer->columns ? ',' : '\n');
    }
    return flush_line(printer, error);
}

static bool print_json_row(const SqlCell *cells, void *self, GError **error)
{
    Printer *printer = self;
    g_string_append(printer->line, printer->rows++ ? ",\n  {" : "[\n  {");
    for (guint i = 0; i < printer->columns; i++) {
        const char *name = printer->names->pdata[i];
        append_json_text(g_string_append(printer->line, i ? ", " : ""), name, strlen(name));
        append_json(g_string_append(printer->line, ": "), &cells[i], printer->bare[i]);
    }
    g_string_append_c(printer->line, '}');
    return flush_line(printer, error);
}

// A join can give two columns one name, and an object would keep only the last.
static void make_distinct(GPtrArray *names)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = names->len; i-- > 0;)
        g_hash_table_add(taken, names->pdata[i]); // of equal names, the first stays
    for (guint i = 0; i < names->len; i++) {
        if (g_hash_table_lookup(taken, names->pdata[i]) == names->pdata[i])
            continue;
        g_autofree char *repeated = g_steal_pointer(&names->pdata[i]);
        for (int number = 2; !names->pdata[i] || g_hash_table_contains(taken, names->pdata[i]); number++) {
            g_free(names->pdata[i]);
            names->pdata[i] = g_strdup_printf("%s_%d", repeated, number);
        }
        g_hash_table_add(taken, names->pdata[i]);
    }
}

bool result_print(Api *api, const cJSON *status, ResultFormat format, GError **error)
{
    guint count = (guint)cJSON_GetArraySize(sql_columns(status));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autofree bool *bare = g_new(bool, count);
    g_autofree SqlCell *titles = g_new(SqlCell, count);
    const cJSON *column;
    cJSON_ArrayForEach (column, sql_columns(status)) {
        const char *name = json_text_or(column, "name", "");
        // A DECIMAL stays text, since most readers of JSON would round it.
        bare[names->len] = text_in(json_text(column, "type_name"), "BYTE SHORT INT LONG FLOAT DOUBLE BOOLEAN");
        titles[names->len] = (SqlCell){name, strlen(name)};
        g_ptr_array_add(names, g_strdup(name));
    }
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(Table) table = table_new(count);
    Printer printer = {count, names, bare, .line = line, .table = table};
    if (format != RESULT_JSON) {
        RowHandler print_row = format == RESULT_CSV ? print_csv_row : print_table_row;
        return print_row(titles, &printer, error) && sql_read_rows(api, status, print_row, &printer, error);
    }
    make_distinct(names);
    // After a failure the array stays open, so that nobody takes a part for the whole.
    if (!sql_read_rows(api, status, print_json_row, &printer, error))
        return false;
    print(printer.rows ? "\n]\n" : "[]\n");
    return true;
}
