// The report as one self-contained web page, with a timeline and the critical path.
#include "base/each.h"
#include "embedded/report_head_html.h"
#include "report/cells.h"
#include "report/html_parts.h"
#include "report/markup.h"
#include "report/texts.h"
#include "run/dispatch/scheduler.h"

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

// The time in which the step was not yet running is drawn over the start of its bar.
static void append_bar(GString *page, const Outcome *outcome, Millis first, Millis last)
{
    const TaskRun *task = &outcome->task;
    Millis starting = MIN(task->starting, outcome->duration);
    // A task of a run that was queued as a whole begins only after that.
    Millis queued = CLAMP(outcome->duration - starting - task->running, 0, task->queued);
    g_autofree char *times = task_times_text(task);
    markup_append(page, "<div class=\"bar\" title=\"%s\"", times);
    g_string_append_printf(page, " style=\"margin-left:%.2f%%;width:%.2f%%\">",
                           100.0 * (double)(outcome->started_at - first) / (double)(last - first),
                           100.0 * (double)outcome->duration / (double)(last - first));
    if (queued || starting)
        g_string_append_printf(
            page, "<i class=\"queued\" style=\"width:%.2f%%\"></i><i class=\"starting\" style=\"width:%.2f%%\"></i>",
            100.0 * (double)queued / (double)outcome->duration, 100.0 * (double)starting / (double)outcome->duration);
    g_string_append(page, "</div>");
}

static void append_legend(GString *page, const GPtrArray *attempts)
{
    bool any_has_waited = false;
    FOR_EACH (const Attempt, attempt, attempts)
        any_has_waited |= time_taken(attempt) && (attempt->outcome.task.queued || attempt->outcome.task.starting);
    if (any_has_waited)
        g_string_append(page, "<p class=\"legend\"><i class=\"queued\"></i> queued <i class=\"starting\"></i> starting "
                              "<i class=\"running\"></i> running</p>\n");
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
    append_legend(page, attempts);
    markup_append(page,
                  "<table>\n<tr><th>%s<th>Status<th class=\"time\">Time<th class=\"track\">%s<span>%s</span><th>\n",
                  invocation->job_label ? "Task" : "Notebook", span ? "0s" : "", span);
    FOR_EACH (const Attempt, attempt, attempts) {
        const char *status = status_name(attempt->outcome.status);
        g_autofree char *time = time_taken(attempt) ? format_duration(attempt->outcome.duration) : NULL;
        markup_append(page, "<tr class=\"%s\"><td class=\"name\">", critical[attempt->step->index] ? "critical" : "");
        append_name(page, attempt);
        markup_append(page, "<td class=\"status %s\">%s<td class=\"time\">%s<td class=\"track %s\">", status,
                      status_label(attempt->outcome.status), time, status);
        if (time)
            append_bar(page, &attempt->outcome, first, last);
        g_string_append(page, "<td class=\"more\">");
        if (html_has_section(attempt))
            g_string_append_printf(page, "<a href=\"#output-%u\">output</a>", attempt->step->index);
        g_string_append_c(page, '\n');
    }
    g_string_append(page, "</table>\n");
}

static bool has_graph(const Invocation *invocation)
{
    return invocation->job_label && invocation->attempts->len > 1;
}

// "293 succeeded · 1 failed · 6 skipped"
static void append_counts(GString *page, const GPtrArray *attempts)
{
    static const Status shown[] = {STATUS_SUCCEEDED, STATUS_REUSED,   STATUS_SUBMITTED, STATUS_FAILED,
                                   STATUS_TIMED_OUT, STATUS_CANCELED, STATUS_UNKNOWN,   STATUS_SKIPPED,
                                   STATUS_EXCLUDED,  STATUS_PLANNED};
    const char *separator = "<p>";
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
        guint count = 0;
        FOR_EACH (const Attempt, attempt, attempts)
            count += attempt->outcome.status == shown[i];
        if (count == 0)
            continue;
        g_autofree char *words = g_strdelimit(g_strdup(status_name(shown[i])), "_", ' ');
        g_string_append_printf(page, "%s%u %s", separator, count, words);
        separator = " · ";
    }
    g_string_append_c(page, '\n');
}

static void append_errors(GString *page, const Invocation *invocation)
{
    const GPtrArray *attempts = invocation->attempts;
    const char *heading = "<h2>Errors</h2>\n";
    FOR_EACH (const Attempt, attempt, attempts) {
        g_autofree char *text = attempt_failure_text(attempt);
        if (!*text)
            continue;
        g_string_append_printf(page, "%s<h3>", heading);
        heading = "";
        append_name(page, attempt);
        if (has_graph(invocation))
            g_string_append_printf(page, " <small><a href=\"#box-%u\">in the graph</a></small>", attempt->step->index);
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
    append_counts(page, invocation->attempts);
    if (invocation->error)
        markup_append(page, "<pre>%s</pre>\n", invocation->error);
    append_errors(page, invocation);
    if (has_graph(invocation))
        html_append_graph(page, invocation);
    if (invocation->attempts->len)
        append_timeline(page, invocation);
    html_append_steps(page, invocation);
    if (invocation->plan->left_out->len > 0)
        g_string_append(page, "<h2>Left out</h2>\n");
    FOR_EACH (const LeftOut, left_out, invocation->plan->left_out)
        markup_append(page, "<p>%s: %s</p>\n", left_out->name, left_out->reason);
    return g_string_free(page, false);
}
