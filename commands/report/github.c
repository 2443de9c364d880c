// The report for GitHub Actions: an annotation for each failure, and the step's summary.
#include "base/each.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "report/cells.h"
#include "report/markup.h"
#include "report/texts.h"

#include <fcntl.h>

// GitHub refuses a summary of more than a megabyte.
#define MOST_ROWS 500
#define MOST_FAILURES 10

static char *escape(const char *text, bool as_property)
{
    g_autofree char *printable = text_printable(text);
    GString *escaped = g_string_new(NULL);
    for (const char *c = printable; *c; c++) {
        if (*c == '%' || *c == '\n' || (as_property && (*c == ':' || *c == ',')))
            g_string_append_printf(escaped, "%%%02X", *c);
        else
            g_string_append_c(escaped, *c);
    }
    return g_string_free(escaped, false);
}

// On standard error, which the runner reads too, since standard output may be JSON.
static void annotate(const char *title, const char *message)
{
    g_autofree char *property = escape(title, true), *data = escape(message, false);
    g_autofree char *command = g_strdup_printf("::error title=%s::%s\n", property, data);
    terminal_ci_command(command);
}

static void append_row(GString *summary, const Attempt *attempt)
{
    g_autofree char *duration = attempt->outcome.duration ? format_duration(attempt->outcome.duration) : NULL;
    if (attempt_link(attempt))
        markup_append(summary, "<tr><td><a href=\"%s\">%s</a></td>", attempt_link(attempt), attempt->step->id);
    else
        markup_append(summary, "<tr><td>%s</td>", attempt->step->id);
    g_autofree char *times = attempt->submission ? task_times_text(&attempt->outcome.task) : NULL;
    markup_append(summary, "<td>%s</td><td>%s</td><td>%s</td></tr>\n", status_label(attempt->outcome.status), duration,
                  times);
}

void github_report(User *user, const Invocation *invocation)
{
    // It is all one block of HTML, within which nothing is read as Markdown.
    g_autofree char *title = invocation_title(invocation);
    g_autoptr(GString) summary = g_string_new(NULL), failures = g_string_new(NULL);
    markup_append(summary, "\n<h3>%s: %s</h3>\n<table>\n", title, status_name(invocation->status));
    guint failed = 0;
    FOR_EACH (const Attempt, attempt, invocation->attempts) {
        bool bad = status_is_failure(attempt->outcome.status) || attempt->outcome.status == STATUS_UNKNOWN;
        if (attempt->step->index < MOST_ROWS || (bad && failed < MOST_FAILURES))
            append_row(summary, attempt);
        if (!bad || failed++ >= MOST_FAILURES)
            continue;
        g_autofree char *text = attempt_failure_text(attempt), *headline = attempt_headline(attempt);
        g_autofree char *message =
            g_strjoin("\n", headline ? headline : status_label(attempt->outcome.status), attempt->url, NULL);
        annotate(attempt->step->id, message);
        markup_append(failures, "<h4>%s</h4>\n<pre>%s</pre>\n", attempt->step->id, text);
    }
    if (invocation->error && !failed) {
        annotate(title, invocation->error);
        markup_append(failures, "<pre>%s</pre>\n", invocation->error);
    }
    g_string_append_printf(summary, "</table>\n%s", failures->str);

    const char *path = g_getenv("GITHUB_STEP_SUMMARY");
    if (!path || !*path)
        return;
    g_autoptr(GError) error = NULL;
    g_auto(Fd) fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (!(fd < 0 ? file_fail(&error, "write", path) : file_append(fd, path, summary->str, &error)))
        user_tell(user, TONE_WARNING, "%s", error->message);
}
