// The report as one self-contained web page, with a timeline and the critical path.
#include "base/each.h"
#include "embedded/report_head_html.h"
#include "report/markup.h"
#include "report/report.h"
#include "run/scheduler.h"

static Millis time_taken(const Attempt *attempt)
{
    return attempt->outcome.status != STATUS_REUSED && attempt->outcome.started_at ? attempt->outcome.duration : 0;
}

static bool needs_node(const Step *step, const Step *node)
{
    return g_ptr_array_find(step->needs, node, NULL);
}

// Marks by step the chain of needs that took longest, and returns how long that is.
static Millis mark_critical_path(const Invocation *invocation, bool *critical)
{
    g_autofree Millis *paths = remaining_paths(invocation, time_taken);
    Millis longest = 0;
    FOR_EACH (const Step, node, invocation->plan->graph)
        longest = MAX(longest, paths[node->position]);
    // From the start of a longest path, it goes on with a follower from which just the rest of it remains.
    const Step *last = NULL;
    Millis rest = longest;
    FOR_EACH (const Step, node, invocation->plan->graph) {
        if (rest == 0 || paths[node->position] != rest || (last && !needs_node(node, last)))
            continue;
        last = node;
        if (node->index == NOT_SELECTED)
            continue;
        Millis taken = time_taken(invocation->attempts->pdata[node->index]);
        critical[node->index] = taken > 0;
        rest -= taken;
    }
    return longest;
}

static void append_name(GString *page, const Attempt *attempt)
{
    if (attempt_link(attempt))
        markup_append(page, "<a href=\"%s\">%s</a>", attempt_link(attempt), attempt->step->id);
    else
        markup_append(page, "%s", attempt->step->id);
}

static void append_timeline(GString *page, const Invocation *invocation)
{
    const GPtrArray *attempts = invocation->attempts;
    g_autofree bool *critical = g_new0(bool, attempts->len);
    Millis longest = mark_critical_path(invocation, critical), first = NEVER, last = 0;
    FOR_EACH (const Attempt, attempt, attempts) {
        first = time_taken(attempt) ? MIN(first, attempt->outcome.started_at) : first;
        last = time_taken(attempt) ? MAX(last, attempt->outcome.started_at + attempt->outcome.duration) : last;
    }
    g_autofree char *path = format_duration(longest), *span = longest ? format_duration(last - first) : NULL;
    g_string_append(page, "<h2>Timeline</h2>\n");
    if (longest)
        markup_append(page, "<p>The critical path, in bold, took %s: no number of jobs makes the run shorter.</p>\n",
                      path);
    markup_append(page, "<table>\n<tr><th>%s<th>Status<th class=\"time\">Time<th class=\"track\">%s<span>%s</span>\n",
                  invocation->job_label ? "Task" : "Notebook", span ? "0s" : "", span);
    FOR_EACH (const Attempt, attempt, attempts) {
        const char *status = status_name(attempt->outcome.status);
        g_autofree char *time = time_taken(attempt) ? format_duration(attempt->outcome.duration) : NULL;
        markup_append(page, "<tr class=\"%s\"><td class=\"name\">", critical[attempt->step->index] ? "critical" : "");
        append_name(page, attempt);
        markup_append(page, "<td class=\"status %s\">%s<td class=\"time\">%s<td class=\"track %s\">", status,
                      status_label(attempt->outcome.status), time, status);
        if (time)
            g_string_append_printf(page, "<div class=\"bar\" style=\"margin-left:%.2f%%;width:%.2f%%\"></div>",
                                   100.0 * (double)(attempt->outcome.started_at - first) / (double)(last - first),
                                   100.0 * (double)attempt->outcome.duration / (double)(last - first));
        g_string_append_c(page, '\n');
    }
    g_string_append(page, "</table>\n");
}

static char *result_text(const Attempt *attempt)
{
    return g_strdup_printf("%.20000s%.20000s", attempt->output.printed ? attempt->output.printed : "",
                           attempt->output.result ? attempt->output.result : "");
}

static void append_texts(GString *page, const char *heading, const GPtrArray *attempts,
                         char *(*text_of)(const Attempt *))
{
    FOR_EACH (const Attempt, attempt, attempts) {
        g_autofree char *text = text_of(attempt);
        if (!*text)
            continue;
        if (heading)
            markup_append(page, "<h2>%s</h2>\n", heading);
        heading = NULL;
        g_string_append(page, "<h3>");
        append_name(page, attempt);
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
    append_texts(page, "Errors", invocation->attempts, attempt_failure_text);
    if (invocation->attempts->len)
        append_timeline(page, invocation);
    append_texts(page, "Results", invocation->attempts, result_text);
    if (invocation->plan->left_out->len > 0)
        g_string_append(page, "<h2>Left out</h2>\n");
    FOR_EACH (const LeftOut, left_out, invocation->plan->left_out)
        markup_append(page, "<p>%s: %s</p>\n", left_out->name, left_out->reason);
    return g_string_free(page, false);
}
