// Reads a JSON array of rows, as a SQL result comes, one row at a time.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

// The text is NULL for a SQL NULL. Otherwise a NUL follows it, though it may also hold some.
typedef struct {
    const char *text;
    gsize length;
} SqlCell;

// The cells are valid during the call.
typedef bool (*RowHandler)(const SqlCell *cells, void *data, GError **error);

// Anything but a whole array of rows of that many columns is ERROR_FAILED.
bool rows_read(FILE *file, guint columns, RowHandler handle, void *data, GError **error);
