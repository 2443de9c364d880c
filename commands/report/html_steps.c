#include "base/each.h"
#include "report/cells.h"
#include "report/html_parts.h"
#include "report/markup.h"
#include "report/texts.h"

static void append_row(GString *page, const cJSON *row, bool is_head)
{
    g_string_append(page, "<tr>");
    const cJSON *value;
    cJSON_ArrayForEach (value, row) {
        if (cJSON_IsNull(value))
            g_string_append(page, "<td class=\"null\">NULL");
        else
            markup_append(page, is_head ? "<th>%s" : "<td>%s", value->valuestring);
    }
    g_string_append_c(page, '\n');
}

static void append_table(GString *page, const cJSON *output)
{
    g_string_append(page, "<div class=\"data\"><table>\n");
    append_row(page, json_get(output, "columns"), true);
    const cJSON *row;
    cJSON_ArrayForEach (row, json_get(output, "rows"))
        append_row(page, row, false);
    g_string_append(page, "</table></div>\n");
    if (json_true(output, "truncated"))
        g_string_append(page, "<p>The table has more.</p>\n");
}

static void append_cell(GString *page, const cJSON *cell)
{
    g_autofree char *heading = cell_heading(cell);
    if (heading)
        markup_append(page, "<h4 class=\"%s\">%s</h4>\n", json_true(cell, "failed") ? "failed" : "", heading);
    const cJSON *output;
    cJSON_ArrayForEach (output, json_get(cell, "outputs")) {
        if (json_get(output, "columns"))
            append_table(page, output);
        else
            markup_append(page, "<pre>%s</pre>\n", json_text(output, "text"));
    }
}

bool html_has_section(const Attempt *attempt)
{
    const Output *output = &attempt->output;
    bool has_printed =
        cJSON_GetArraySize(json_get(output->printout, "cells")) > 0 || json_get(output->printout, "note");
    return has_printed || output->result || (attempt->submission && task_run_has_times(&attempt->outcome.task));
}

static void append_step(GString *page, const Attempt *attempt, bool is_open)
{
    const cJSON *printout = attempt->output.printout, *cell;
    g_autofree char *times = attempt->submission ? task_times_text(&attempt->outcome.task) : NULL;
    g_autofree char *slowest = printout_slowest_text(printout);
    g_string_append(page, is_open ? "<details open>" : "<details>");
    markup_append(page, "<summary><b>%s</b> <span class=\"status %s\">%s</span> <small>%s</small></summary>\n",
                  attempt->step->id, status_name(attempt->outcome.status), status_label(attempt->outcome.status),
                  times);
    // A browser opens a section if a link leads into it.
    g_string_append_printf(page, "<div id=\"output-%u\">", attempt->step->index);
    if (slowest)
        markup_append(page, "<p>Slowest: %s</p>\n", slowest);
    cJSON_ArrayForEach (cell, json_get(printout, "cells"))
        append_cell(page, cell);
    if (json_get(printout, "note"))
        markup_append(page, "<p>%s</p>\n", json_text(printout, "note"));
    if (attempt->output.result) {
        g_autofree char *result = g_strndup(attempt->output.result, LONGEST_REPORTED_TEXT);
        markup_append(page, "<h4>result</h4>\n<pre>%s</pre>\n", result);
    }
    g_string_append(page, "</div></details>\n");
}

void html_append_steps(GString *page, const Invocation *invocation)
{
    const char *heading = "<h2>Output</h2>\n";
    FOR_EACH (const Attempt, attempt, invocation->attempts) {
        if (!html_has_section(attempt))
            continue;
        g_string_append(page, heading);
        heading = "";
        append_step(page, attempt, invocation->attempts->len == 1 || status_is_failure(attempt->outcome.status));
    }
}
