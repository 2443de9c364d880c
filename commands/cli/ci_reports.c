#include "cli/ci_reports.h"

#include "base/text.h"

#include <string.h>

const Option report_options[] = {
    {"junit", 0, "FILE", "also write the report as JUnit XML"},
    {"html", 0, "FILE", "also write the report as one web page, with a timeline"},
    {0},
};

static const struct {
    const char *option;
    char *(*render)(const Invocation *invocation);
} formats[] = {{"junit", junit_report}, {"html", html_report}};

static bool write_report(const char *path, char *(*render)(const Invocation *), const Invocation *invocation,
                         GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path), *text = render(invocation);
    g_mkdir_with_parents(folder, 0777);
    g_autoptr(FILE) file = fopen(path, "we");
    return (file && fputs(text, file) >= 0 && fflush(file) == 0) || file_fail(error, "write", path);
}

bool ci_reports_begin(const Cli *cli, GError **error)
{
    g_autoptr(Invocation) unfinished = invocation_new();
    unfinished->status = STATUS_UNKNOWN;
    unfinished->error = g_strdup("databricks-run is still running, or was killed");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const char *path = cli_value(cli, formats[i].option);
        g_autoptr(GError) cause = NULL;
        if (path && !g_str_has_prefix(path, "/dev/") && !write_report(path, formats[i].render, unfinished, &cause))
            return fail(error, ERROR_USAGE, "--%s: %s", formats[i].option, cause->message);
    }
    return true;
}

void ci_reports_write(const Cli *cli, const Invocation *invocation)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const char *path = cli_value(cli, formats[i].option);
        g_autoptr(GError) error = NULL;
        if (path && !write_report(path, formats[i].render, invocation, &error))
            user_tell(cli->user, TONE_WARNING, "%s", error->message);
    }
    if (streq(g_getenv("GITHUB_ACTIONS"), "true"))
        github_report(cli->user, invocation);
}

void ci_reports_refuse(const Cli *cli, const GError *error)
{
    g_autoptr(Invocation) refused = invocation_new();
    invocation_end(refused, error);
    ci_reports_write(cli, refused);
}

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

char *task_failure_text(const Task *task)
{
    bool repeats = task->error && task->trace && strstr(task->trace, task->error);
    const char *parts[] = {repeats ? NULL : task->error, task->trace, task->hint};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i] && *parts[i])
            g_string_append_printf(text, "%s%.20000s", text->len ? "\n\n" : "", parts[i]);
    return g_string_free(text, false);
}

const char *task_link(const Task *task)
{
    return task->url && text_in(g_uri_peek_scheme(task->url), "https http") ? task->url : NULL;
}

char *invocation_title(const Invocation *invocation)
{
    const char *scope = invocation->scope ? invocation->scope : "databricks-run";
    return invocation->env ? g_strconcat(invocation->env, ": ", scope, NULL) : g_strdup(scope);
}
