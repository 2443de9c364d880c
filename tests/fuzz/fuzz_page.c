// The page of runs/export, and the notebook model within it: whatever they hold, a printout has only printable text.
#include "printout/page.h"
#include "printout/printout.h"

#include <string.h>

static void check_printable(const cJSON *value)
{
    for (const char *at = json_text_or(value, NULL, ""); *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char_validated(at, -1);
        g_assert_true(g_unichar_validate(c) && (c == '\n' || c == '\t' || !g_unichar_iscntrl(c)));
    }
    const cJSON *member;
    cJSON_ArrayForEach (member, value)
        check_printable(member);
}

static void read_page(const char *page, gsize kept)
{
    bool is_complete;
    g_autoptr(cJSON) printout = page_read(page, &is_complete, NULL);
    if (!printout)
        return;
    check_printable(printout);
    printout_trim(printout, kept);
    check_printable(printout);
    g_ptr_array_unref(printout_slowest_cells(printout, 3));
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? data : "", size);
    read_page(text, size);
    // Random bytes would rarely get through the two encodings, so they are also taken as the model itself.
    g_autofree char *escaped = g_uri_escape_string(text, NULL, false);
    g_autofree char *encoded = g_base64_encode((const guchar *)escaped, strlen(escaped));
    g_autofree char *page = g_strdup_printf("var __DATABRICKS_NOTEBOOK_MODEL = '%s';", encoded);
    read_page(page, size % 100);
    return 0;
}
