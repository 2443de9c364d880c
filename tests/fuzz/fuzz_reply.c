// What a server can send: JSON with its digits kept, pages, error bodies, and text on its way to a terminal.
#include "api/pages.h"
#include "api/runs.h"
#include "api/task_run.h"
#include "base/text.h"
#include "net/reply.h"

#include <string.h>

// Takes the elements for the pages of one run, such as that of a for-each task.
static void join_pages(const cJSON *pages)
{
    g_autoptr(cJSON) run = NULL;
    const cJSON *page, *iteration;
    cJSON_ArrayForEach (page, pages)
        g_free(pages_join(&run, cJSON_Duplicate(page, true)));
    cJSON_ArrayForEach (iteration, json_get(run, "iterations"))
        g_assert_cmpint(task_run_of(iteration).running, >=, 0);
    g_free(json_print(run));
}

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
        join_pages(reply.json);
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
