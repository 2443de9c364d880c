// The report as one self-contained web page, with a timeline and the critical path.
#include "base/each.h"
#include "embedded/report_head_html.h"
#include "report/markup.h"
#include "report/report.h"
#include "run/scheduler.h"

static Millis time_taken(const Task *task)
{
    return task->status != STATUS_REUSED && task->started_at ? task->duration : 0;
}

// Marks the chain of needs that took longest, and returns how long that is.
static Millis mark_critical_path(const GPtrArray *tasks, bool *critical)
{
    g_autofree Millis *paths = remaining_paths(tasks, time_taken);
    Millis longest = 0;
    FOR_EACH (const Task, task, tasks)
        longest = MAX(longest, paths[task->index]);
    const Task *last = NULL;
    Millis rest = longest;
    FOR_EACH (const Task, task, tasks) {
        if (rest > 0 && paths[task->index] == rest && (!last || g_ptr_array_find(task->needs, last, NULL))) {
            critical[task->index] = time_taken(task) > 0;
            rest -= time_taken(task);
            last = task;
        }
    }
    return longest;
}

static void append_name(GString *page, const Task *task)
{
    if (task_link(task))
        markup_append(page, "<a href=\"%s\">%s</a>", task_link(task), task->name);
    else
        markup_append(page, "%s", task->name);
}

static void append_timeline(GString *page, const GPtrArray *tasks)
{
    g_autofree bool *critical = g_new0(bool, tasks->len);
    Millis longest = mark_critical_path(tasks, critical), first = NEVER, last = 0;
    FOR_EACH (const Task, task, tasks) {
        first = time_taken(task) ? MIN(first, task->started_at) : first;
        last = time_taken(task) ? MAX(last, task->started_at + task->duration) : last;
    }
    g_autofree char *path = format_duration(longest), *span = longest ? format_duration(last - first) : NULL;
    g_string_append(page, "<h2>Timeline</h2>\n");
    if (longest)
        markup_append(page, "<p>The critical path, in bold, took %s: no number of jobs makes the run shorter.</p>\n",
                      path);
    markup_append(page,
                  "<table>\n<tr><th>Notebook<th>Status<th class=\"time\">Time<th class=\"track\">%s<span>%s</span>\n",
                  span ? "0s" : "", span);
    FOR_EACH (const Task, task, tasks) {
        const char *status = status_name(task->status);
        g_autofree char *time = time_taken(task) ? format_duration(task->duration) : NULL;
        markup_append(page, "<tr class=\"%s\"><td class=\"name\">", critical[task->index] ? "critical" : "");
        append_name(page, task);
        markup_append(page, "<td class=\"status %s\">%s<td class=\"time\">%s<td class=\"track %s\">", status,
                      status_label(task->status), time, status);
        if (time)
            g_string_append_printf(page, "<div class=\"bar\" style=\"margin-left:%.2f%%;width:%.2f%%\"></div>",
                                   100.0 * (double)(task->started_at - first) / (double)(last - first),
                                   100.0 * (double)task->duration / (double)(last - first));
        g_string_append_c(page, '\n');
    }
    g_string_append(page, "</table>\n");
}

static char *result_text(const Task *task)
{
    return g_strdup_printf("%.20000s%.20000s", task->output ? task->output : "", task->result ? task->result : "");
}

static void append_texts(GString *page, const char *heading, const GPtrArray *tasks, char *(*text_of)(const Task *))
{
    FOR_EACH (const Task, task, tasks) {
        g_autofree char *text = text_of(task);
        if (!*text)
            continue;
        if (heading)
            markup_append(page, "<h2>%s</h2>\n", heading);
        heading = NULL;
        g_string_append(page, "<h3>");
        append_name(page, task);
        markup_append(page, "</h3>\n<pre>%s</pre>\n", text);
    }
}

char *html_report(const Invocation *invocation)
{
    g_autofree char *title = invocation_title(invocation), *compute = compute_label(invocation);
    g_autofree char *started = format_time(invocation->started_at, false),
                    *took = format_duration(invocation->duration);
    const char *status = status_name(invocation->status);
    GString *page = g_string_new(report_head_html);
    markup_append(page, "<title>%s: %s</title>\n<h1>%s <span class=\"%s\">%s</span></h1>\n", title, status, title,
                  status, status);
    markup_append(page, "<p>Started %s · took %s%s%s%s%s</p>\n", started, took, compute ? " · on " : "", compute,
                  invocation->id ? " · " : "", invocation->id);
    if (invocation->error)
        markup_append(page, "<pre>%s</pre>\n", invocation->error);
    append_texts(page, "Errors", invocation->tasks, task_failure_text);
    if (invocation->tasks->len)
        append_timeline(page, invocation->tasks);
    append_texts(page, "Results", invocation->tasks, result_text);
    if (cJSON_GetArraySize(invocation->left_out))
        g_string_append(page, "<h2>Left out</h2>\n");
    const cJSON *entry;
    cJSON_ArrayForEach (entry, invocation->left_out)
        markup_append(page, "<p>%s: %s</p>\n", json_text(entry, "name"), json_text(entry, "reason"));
    return g_string_free(page, false);
}
