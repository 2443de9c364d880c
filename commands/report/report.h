// The report of an invocation on standard output, and its progress on standard error, from the runner's events.
#pragma once

#include "cli/cli.h"
#include "run/options.h"

typedef struct {
    Cli *cli;
    bool dry_run;
    bool begun;
    guint printed;  // tasks are reported in plan order
    bool *finished; // by task
    char *last_url;
    Millis next_progress;
} Report;

// For Context.observe, with a Report as the observer.
void report_observe(void *self, Event event, const Invocation *invocation, const Task *task);
// Prints what is left and the summary or, with --json, the document. It also releases the Report.
void report_end(Report *report, const Invocation *invocation);

// "SUCCESS", "TIMED OUT", ...
const char *status_label(Status status);
// The first line of a task's error, or NULL.
char *task_headline(const Task *task);
// "etl-shared (0102-030405-abcd1234)", "serverless", or NULL.
char *compute_label(const Invocation *invocation);
