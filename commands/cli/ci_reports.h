// An invocation's report for other readers: JUnit XML, a web page, and GitHub Actions.
#pragma once

#include "cli/cli.h"

// --junit and --html.
extern const Option report_options[];

// Replaces the files with a report that says "unfinished". That finds a bad path before anything runs, and a command
// that is killed leaves no older, green report behind.
bool ci_reports_begin(const Cli *cli, GError **error);
void ci_reports_write(const Cli *cli, const Invocation *invocation);
// For a command line that could not be read, but names a report.
void ci_reports_refuse(const Cli *cli, const GError *error);

char *junit_report(const Invocation *invocation);
char *html_report(const Invocation *invocation);
void github_report(User *user, const Invocation *invocation);

// Appends the format, with each "%s" (the only conversion) made text for XML or HTML. NULL is empty.
void markup_append(GString *markup, const char *format, ...) G_GNUC_PRINTF(2, 3);
// A task's error, trace and hint, as one text.
char *task_failure_text(const Task *task);
// A task's URL, if it is one that is safe to link to.
const char *task_link(const Task *task);
// "dev: bronze".
char *invocation_title(const Invocation *invocation);
