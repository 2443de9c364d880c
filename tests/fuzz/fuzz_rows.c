// Whatever the reader of SQL results accepts, cJSON accepts too, and finds the same cells in.
#include "api/sql_rows.h"
#include "base/file.h"
#include "base/json.h"

#include <stdint.h>

#define COLUMNS 2

static bool keep_row(const SqlCell *cells, void *rows, GError **error G_GNUC_UNUSED)
{
    cJSON *row = cJSON_CreateArray();
    for (int i = 0; i < COLUMNS; i++) {
        g_assert_true(!cells[i].text || cells[i].text[cells[i].length] == '\0');
        // As in json_parse(), a NUL becomes the replacement character.
        g_autofree char *text = cells[i].text ? g_utf8_make_valid(cells[i].text, (gssize)cells[i].length) : NULL;
        cJSON_AddItemToArray(row, text ? cJSON_CreateString(text) : cJSON_CreateNull());
    }
    return cJSON_AddItemToArray(rows, row);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(FILE) file = size ? fmemopen((void *)data, size, "r") : NULL;
    g_autoptr(cJSON) rows = cJSON_CreateArray();
    if (file && rows_read(file, COLUMNS, keep_row, rows, NULL) && g_utf8_validate_len((const char *)data, size, NULL)) {
        g_autoptr(cJSON) expected = json_parse((const char *)data, size);
        g_assert_true(cJSON_Compare(rows, expected, true));
    }
    return 0;
}
