// The report of an invocation on standard output, and its progress on standard error, from its events.
#pragma once

#include "cli/cli.h"
#include "report/printouts.h"
#include "run/execution.h"

typedef struct {
    Cli *cli;
    bool dry_run;
    int jobs; // for estimating the time that is left
    bool begun, has_started_step;
    guint printed;  // attempts are reported in plan order
    bool *finished; // by attempt
    char *last_url;
    Millis next_progress;
    Api *api; // for Context.api
    Printouts *printouts;
} Report;
void report_clear(Report *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Report, report_clear)

// For Context.observe, with a Report as the observer.
void report_observe(void *self, Event event, const Invocation *invocation, const Attempt *attempt);
// Waits for the printouts, and prints what is left and the summary or, with --json, the document.
void report_end(Report *report, const Invocation *invocation);
