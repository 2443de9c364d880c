#include "report/markup.h"

#include "base/text.h"
#include "report/cells.h"
#include "report/report.h"

#include <string.h>

void markup_append(GString *markup, const char *format, ...)
{
    // XML has no way to write control characters, or these two.
    static const char *const forbidden[] = {"\xEF\xBF\xBE", "\xEF\xBF\xBF"};
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (!g_str_has_prefix(at, "%s")) {
            g_assert(*at != '%');
            g_string_append_c(markup, *at);
            continue;
        }
        at++;
        const char *argument = va_arg(arguments, const char *);
        g_autofree char *printable = text_printable(argument ? argument : "");
        g_autofree char *escaped = g_markup_escape_text(printable, -1);
        for (const char *c = escaped; *c; c++) {
            if (g_str_has_prefix(c, forbidden[0]) || g_str_has_prefix(c, forbidden[1]))
                c += 2;
            else if (*c == '\n') // a blank line would end an HTML block in Markdown
                g_string_append(markup, "&#10;");
            else
                g_string_append_c(markup, *c);
        }
    }
    va_end(arguments);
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
