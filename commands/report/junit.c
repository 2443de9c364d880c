// The report as JUnit XML: a test case for each notebook.
#include "base/each.h"
#include "report/cells.h"
#include "report/markup.h"
#include "report/texts.h"

typedef struct {
    guint failures, errors, skipped;
} Counts;

static void append_seconds(GString *xml, Millis duration)
{
    g_string_append_printf(xml, " time=\"%" G_GINT64_FORMAT ".%03d\"", duration / SECOND, (int)(duration % SECOND));
}

static void append_case(GString *xml, const char *suite, const Attempt *attempt, Counts *counts)
{
    markup_append(xml, "    <testcase classname=\"%s\" name=\"%s\"", suite, attempt->step->id);
    append_seconds(xml, attempt->outcome.status == STATUS_REUSED ? 0 : attempt->outcome.duration);
    g_string_append(xml, ">");
    const char *status = status_name(attempt->outcome.status);
    if (status_is_failure(attempt->outcome.status) || attempt->outcome.status == STATUS_UNKNOWN) {
        const char *element = attempt->outcome.status == STATUS_UNKNOWN ? "error" : "failure";
        (*(attempt->outcome.status == STATUS_UNKNOWN ? &counts->errors : &counts->failures))++;
        g_autofree char *headline = attempt_headline(attempt), *text = attempt_failure_text(attempt);
        markup_append(xml, "<%s type=\"%s\" message=\"%s\">%s</%s>", element, status, headline ? headline : status,
                      text, element);
    } else if (!status_is_success(attempt->outcome.status) || attempt->outcome.status == STATUS_EXCLUDED) {
        counts->skipped++;
        markup_append(xml, "<skipped message=\"%s\"/>", status);
    }
    g_autofree char *times = attempt->submission ? task_times_text(&attempt->outcome.task) : NULL;
    g_autofree char *printed = printout_text(attempt->output.printout, false);
    if (attempt->url || *printed || attempt->output.result)
        markup_append(xml, "<system-out>%s\n%s%s%s%s</system-out>", attempt->url, times, times ? "\n" : "", printed,
                      attempt->output.result);
    g_string_append(xml, "</testcase>\n");
}

char *junit_report(const Invocation *invocation)
{
    g_autofree char *title = invocation_title(invocation), *started = format_time(invocation->started_at, false);
    g_autoptr(GString) cases = g_string_new(NULL);
    Counts counts = {0};
    FOR_EACH (const Attempt, attempt, invocation->attempts)
        append_case(cases, title, attempt, &counts);
    // A failure that is no notebook's, as in the pre-flight, must still turn the report red.
    bool unexplained = invocation->error && !counts.failures && !counts.errors;
    if (unexplained)
        markup_append(cases,
                      "    <testcase classname=\"%s\" name=\"databricks-run\"><error message=\"%s\"/></testcase>\n",
                      title, invocation->error);

    GString *xml = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n");
    markup_append(xml, "  <testsuite name=\"%s\" timestamp=\"%s\"", title, started);
    append_seconds(xml, invocation->duration);
    g_string_append_printf(xml, " tests=\"%u\" failures=\"%u\" errors=\"%u\" skipped=\"%u\">\n%s  </testsuite>\n",
                           invocation->attempts->len + unexplained, counts.failures, counts.errors + unexplained,
                           counts.skipped, cases->str);
    return g_string_free(g_string_append(xml, "</testsuites>\n"), false);
}
