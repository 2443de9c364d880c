#include "report/ci_reports.h"

#include "base/text.h"
#include "report/markup.h"

#include <sys/stat.h>
#include <unistd.h>

ReportArgs report_args;

const Option report_options[] = {
    {"show-output", 0, NULL, "show what every step printed, and not only one that failed",
     .flag = &report_args.show_output, .topic = TOPIC_REPORTS},
    {"junit", 0, "FILE", "also write the report as JUnit XML", .text = &report_args.junit, .topic = TOPIC_REPORTS},
    {"html", 0, "FILE", "also write the report as one web page, with a timeline and each step's output",
     .text = &report_args.html, .topic = TOPIC_REPORTS},
    {0},
};

static const struct {
    const char *option;
    const char **path;
    char *(*render)(const Invocation *invocation);
} formats[] = {{"junit", &report_args.junit, junit_report}, {"html", &report_args.html, html_report}};

static bool write_report(const char *path, char *(*render)(const Invocation *), const Invocation *invocation,
                         GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path), *text = render(invocation);
    // Written directly, it could overtake what is queued for standard output, or wait for ever for its reader.
    if (streq(path, "/dev/stdout") || streq(path, "/dev/stderr")) {
        streams_write(streq(path, "/dev/stdout") ? STREAM_OUT : STREAM_ERR, text);
        return true;
    }
    g_mkdir_with_parents(folder, 0777);
    g_autoptr(FILE) file = fopen(path, "we");
    return (file && fputs(text, file) >= 0 && fflush(file) == 0) || file_fail(error, "write", path);
}

static bool write_unfinished(GError **error)
{
    g_autoptr(Invocation) unfinished = invocation_new();
    unfinished->status = STATUS_UNKNOWN;
    unfinished->error = g_strdup("databricks-run is still running, or was killed");
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const char *path = *formats[i].path;
        g_autoptr(GError) cause = NULL;
        if (path && !g_str_has_prefix(path, "/dev/") && !write_report(path, formats[i].render, unfinished, &cause))
            return fail(error, ERROR_USAGE, "--%s: %s", formats[i].option, cause->message);
    }
    return true;
}

bool ci_reports_begin(GError **error)
{
    if (!write_unfinished(error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const char *path = *formats[i].path;
        struct stat status;
        if (path && lstat(path, &status) == 0 && S_ISREG(status.st_mode))
            unlink(path);
    }
    return true;
}

void ci_reports_mark_unfinished(void)
{
    write_unfinished(NULL); // what goes wrong here is told when the report itself is written
}

void ci_reports_write(const Cli *cli, const Invocation *invocation)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const char *path = *formats[i].path;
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
    invocation_end(refused, STATUS_FAILED, error->message);
    ci_reports_write(cli, refused);
}
