#include "report/texts.h"

#include "api/trace.h"
#include "base/text.h"
#include "printout/printout.h"
#include "report/cells.h"

#include <string.h>

const char *status_label(Status status)
{
    static const char *const labels[] = {
        [STATUS_PLANNED] = "PLANNED",   [STATUS_SUBMITTED] = "SUBMITTED", [STATUS_SUCCEEDED] = "SUCCESS",
        [STATUS_FAILED] = "FAILED",     [STATUS_TIMED_OUT] = "TIMED OUT", [STATUS_CANCELED] = "CANCELED",
        [STATUS_SKIPPED] = "SKIPPED",   [STATUS_REUSED] = "REUSED",       [STATUS_UNKNOWN] = "UNKNOWN",
        [STATUS_EXCLUDED] = "EXCLUDED",
    };
    return labels[status];
}

char *attempt_headline(const Attempt *attempt)
{
    const char *error = attempt->output.error ? attempt->output.error + strspn(attempt->output.error, " \r\n") : "";
    g_autofree char *line = g_strndup(error, strcspn(error, "\n"));
    return *line ? text_one_line(line, 300) : NULL;
}

char *attempt_error_beside_trace(const Attempt *attempt)
{
    const Output *output = &attempt->output;
    if (output->error && output->trace && strstr(output->trace, output->error))
        return NULL;
    return trace_shorten(output->error, TRACE_LINES_SHOWN / 2);
}

// Where the workspace has given no trace, the cell that failed may have one.
char *attempt_trace(const Attempt *attempt)
{
    const char *trace = attempt->output.trace;
    if (!trace || !*trace)
        trace = json_text(printout_failed_cell(attempt->output.printout), "error");
    return trace_shorten(trace, TRACE_LINES_SHOWN);
}

char *attempt_error_text(const Attempt *attempt)
{
    g_autofree char *error = attempt_error_beside_trace(attempt);
    g_autofree char *trace = attempt_trace(attempt);
    return g_strconcat(error ? error : "", error && trace ? "\n\n" : "", trace, NULL);
}

char *compute_label(const Invocation *invocation)
{
    const char *id = json_text(invocation->compute, "id"), *name = json_text(invocation->compute, "name");
    return id && name ? g_strdup_printf("%s (%s)", name, id) : g_strdup(id ? id : name);
}

char *attempt_failure_text(const Attempt *attempt)
{
    g_autofree char *cell =
        g_strchomp(printout_failure_text(attempt->output.printout, status_is_failure(attempt->outcome.status)));
    g_autofree char *error = attempt_error_text(attempt);
    const char *parts[] = {error, attempt->output.hint, cell};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i] && *parts[i])
            g_string_append_printf(text, "%s%.*s", text->len ? "\n\n" : "", LONGEST_REPORTED_TEXT, parts[i]);
    return g_string_free(text, false);
}

const char *attempt_link(const Attempt *attempt)
{
    return attempt->url && text_in(g_uri_peek_scheme(attempt->url), "https http") ? attempt->url : NULL;
}

char *invocation_title(const Invocation *invocation)
{
    const char *scope = invocation->scope ? invocation->scope : "databricks-run";
    return invocation->env ? g_strconcat(invocation->env, ": ", scope, NULL) : g_strdup(scope);
}
