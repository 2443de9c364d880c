// An invocation's report for other readers: JUnit XML, a web page, and GitHub Actions.
#pragma once

#include "cli/cli.h"

// --junit, --html and --show-output.
extern const Option report_options[];
typedef struct {
    const char *junit, *html;
    bool show_output;
} ReportArgs;
extern ReportArgs report_args;

// Finds a bad path before anything runs, and removes the files. So a command that is killed leaves no older, green
// report behind, and a deploy takes them neither for sources nor for uncommitted changes.
bool ci_reports_begin(GError **error);
// Writes a report that says "unfinished". That is for when the first step starts, since any deploy is over by then.
void ci_reports_mark_unfinished(void);
void ci_reports_write(const Cli *cli, const Invocation *invocation);
// For a command line that could not be read, but names a report.
void ci_reports_refuse(const Cli *cli, const GError *error);
