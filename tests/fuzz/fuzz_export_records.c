// Any text is either refused or staged as one flat JSON object for each record.
#include "base/json.h"
#include "export/export.h"

#include <stdint.h>

static void check_rows(const Staging *staging)
{
    rewind(staging->file);
    guint rows = 0;
    g_autofree char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length; (length = getline(&line, &capacity, staging->file)) > 0; rows++) {
        g_autoptr(cJSON) row = json_parse(line, (size_t)length);
        g_assert_true(cJSON_IsObject(row));
        const cJSON *cell;
        cJSON_ArrayForEach (cell, row)
            g_assert_false(cJSON_IsObject(cell) || cJSON_IsArray(cell));
    }
    g_assert_cmpuint(rows, ==, staging->rows);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    g_auto(FullName) name = {0};
    full_name_parse(&name, text, "catalog", NULL, "--table", NULL);
    g_autoptr(Staging) staging = staging_new(text, "input", NULL);
    if (staging)
        check_rows(staging);
    return 0;
}
