#include "export/staging.h"

#include "base/error.h"
#include "export/columns.h"
#include "export/records.h"

#include <string.h>

typedef struct {
    Staging *staging;
    Columns *columns;
} StagingPass;

static void learn(const cJSON *record, void *self)
{
    StagingPass *pass = self;
    columns_learn(pass->columns, record);
    pass->staging->rows++;
}

static void write_row(const cJSON *record, void *self)
{
    StagingPass *pass = self;
    g_autoptr(cJSON) row = columns_row(pass->columns, record);
    g_autofree char *line = json_print(row);
    fprintf(pass->staging->file, "%s\n", line);
}

static bool check_shape(const Columns *columns, const char *name, GError **error)
{
    if (columns_count(columns) == 0)
        return fail(error, ERROR_USAGE, "%s has no records, so the table was left as it is", name);
    if (columns_count(columns) <= MOST_COLUMNS)
        return true;
    return fail(error, ERROR_USAGE, "the records in %s have more than %d different keys, the limit for columns", name,
                MOST_COLUMNS);
}

Staging *staging_new(const char *text, const char *name, GError **error)
{
    g_autoptr(Staging) staging = g_new0(Staging, 1);
    g_autoptr(Columns) columns = columns_new();
    StagingPass pass = {staging, columns};
    bool more_pages = false;
    // A column's type depends on its last value too, so the text is read twice rather than held as a tree.
    if (!records_read(text, name, learn, &pass, &more_pages, error))
        return NULL;
    if (!check_shape(columns, name, error))
        return NULL;
    if (more_pages)
        return fail_null(error, ERROR_USAGE,
                         "the last page in %s has a nextCursor, so the table would get only a part of the records. "
                         "Collect all the pages or, to export just these, pass them through `jq .data`.",
                         name);
    staging->schema = columns_schema(columns);
    staging->file = file_temporary(error);
    if (!staging->file)
        return NULL;
    records_read(text, name, write_row, &pass, &more_pages, NULL); // the first reading has checked the text
    if (fflush(staging->file) != 0 || ferror(staging->file)) {
        file_fail(error, "write", "a temporary file");
        return NULL;
    }
    return g_steal_pointer(&staging);
}

void staging_free(Staging *staging)
{
    g_clear_pointer(&staging->file, fclose);
    g_free(staging->schema);
    g_free(staging);
}

static GString *with_backslashes(const char *text, const char *special)
{
    GString *escaped = g_string_new(NULL);
    for (; *text; text++) {
        if (strchr(special, *text))
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *text);
    }
    return escaped;
}

char *staging_query(const Staging *staging, const char *path)
{
    g_autoptr(GString) schema = with_backslashes(staging->schema, "\\'");
    g_autoptr(GString) pattern = with_backslashes(path, "\\*?[]{}"); // Spark takes a path for a glob
    g_autofree char *file = quote_identifier(pattern->str);
    return g_strdup_printf("SELECT record.* FROM (SELECT from_json(value, '%s', map('mode', 'FAILFAST')) AS record "
                           "FROM text.%s)",
                           schema->str, file);
}
