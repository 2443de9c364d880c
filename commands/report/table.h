// The one table printer. Columns are as wide as their first rows need, so a table of any length takes little memory.
#pragma once

#include "base/json.h"

typedef struct Table Table;

Table *table_new(guint columns);
// One that is appended to a text, and not printed.
Table *table_new_in(GString *text, guint columns);
// The first row is the titles. A NULL cell is empty.
void table_add(Table *table, const char *const *cells);
// Prints the rows that are still held back, and frees the table.
void table_end(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_end)

// A column of a table of JSON objects. Arrays of them end with an empty element.
typedef struct {
    const char *title;
    const char *path;                    // of the value; NULL for the whole object
    char *(*format)(const cJSON *value); // NULL shows the value as it is; it may return NULL
} TableColumn;
char *column_time(const cJSON *epoch_millis);

// A row for each object of an array.
void table_print(const TableColumn *columns, const cJSON *objects);
// One object, as a "Title: value" line for each column that has a value.
void table_print_one(const TableColumn *columns, const cJSON *object);
