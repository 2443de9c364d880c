// What a server can send: JSON with its digits kept, error bodies, and text on its way to a terminal.
#include "api/runs.h"
#include "base/text.h"
#include "net/reply.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    Reply reply = {size % 2 ? 200 : 400, g_hash_table_new(g_str_hash, g_str_equal), g_bytes_new(data, size)};
    reply_judge(&reply, false, 0, NULL);
    if (reply.json) {
        g_autofree char *printed = json_print_pretty(reply.json);
        g_autoptr(cJSON) again = json_parse(printed, strlen(printed));
        g_autofree char *reprinted = json_print_pretty(again);
        g_assert_cmpstr(printed, ==, reprinted);
        g_autoptr(GHashTable) tasks = run_latest_tasks(reply.json);
        g_assert_true(g_hash_table_size(tasks) <= size && (!run_succeeded(reply.json) || run_has_ended(reply.json)));
    }
    reply_clear(&reply);

    g_autofree char *text = g_strndup(data, size), *line = text_one_line(text, 80);
    for (const char *at = line; *at; at = g_utf8_next_char(at))
        g_assert_false(g_unichar_iscntrl(g_utf8_get_char_validated(at, -1)));
    Millis time;
    if (parse_duration(text, &time) || parse_time(text, &time))
        g_free(format_time(time, true));
    return 0;
}
