#include "report/report.h"

#include "base/each.h"
#include "base/text.h"
#include "deploy/origin.h"
#include "history/describe.h"
#include "printout/printout.h"
#include "report/cells.h"
#include "report/ci_reports.h"
#include "report/deploy_report.h"
#include "report/document.h"
#include "report/progress.h"
#include "report/texts.h"

#include <string.h>

#define MOST_NEEDS_SHOWN 8
#define MOST_LEFT_OUT_SHOWN 20
#define OUTPUT_LINES_SHOWN 40
// Of each step's output, so many bytes are kept for the reports in files.
#define OUTPUT_KEPT ((gsize)32 * 1024)

static const Style status_styles[] = {
    [STATUS_PLANNED] = STYLE_DIM,  [STATUS_SUBMITTED] = STYLE_PLAIN, [STATUS_SUCCEEDED] = STYLE_GOOD,
    [STATUS_FAILED] = STYLE_BAD,   [STATUS_TIMED_OUT] = STYLE_BAD,   [STATUS_CANCELED] = STYLE_WARN,
    [STATUS_SKIPPED] = STYLE_DIM,  [STATUS_REUSED] = STYLE_GOOD,     [STATUS_UNKNOWN] = STYLE_WARN,
    [STATUS_EXCLUDED] = STYLE_DIM,
};

// Of a long text, the end is shown.
static void print_block(Style style, const char *prefix, const char *text, guint most_lines)
{
    g_auto(GStrv) lines = text_lines(text);
    guint count = g_strv_length(lines), first = count > most_lines ? count - most_lines : 0;
    if (first)
        print_styled(STYLE_DIM, "      (%u earlier lines are left out)\n", first);
    for (guint i = first; i < count; i++)
        print_styled(style, "      %-*s%.2000s\n", (int)strlen(prefix), i == first ? prefix : "", lines[i]);
}

static void print_planned(const Attempt *attempt)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) needs = step_selected_needs(attempt->step);
    FOR_EACH (const Step, need, needs)
        g_ptr_array_add(names, need->id);
    g_autofree char *list = text_join(names, ", ", MOST_NEEDS_SHOWN);
    print_block(STYLE_DIM, "needs: ", list, 1);
    print_block(STYLE_DIM, "keeps its place: ", attempt->step->barrier, 5);
}

static void print_times(const Attempt *attempt)
{
    const TaskRun *task = &attempt->outcome.task;
    bool has_waited = task->queued + task->starting >= SECOND;
    g_autofree char *times = attempt->submission && has_waited ? task_times_text(task) : NULL;
    print_block(STYLE_DIM, "Time: ", times, 1);
    g_autofree char *slowest = printout_slowest_text(attempt->output.printout);
    print_block(STYLE_DIM, "Slowest: ", slowest, 1);
}

static void print_output(const Attempt *attempt)
{
    if (!report_args.show_output) {
        print_block(STYLE_PLAIN, "", attempt->output.printed, OUTPUT_LINES_SHOWN);
        return;
    }
    g_autofree char *text = printout_text(attempt->output.printout, false);
    g_auto(GStrv) lines = text_lines(text);
    g_autofree char *indented = g_strjoinv("\n      ", lines);
    if (*indented)
        print("      %s\n", indented);
}

static void print_failure(const Invocation *invocation, const Attempt *attempt, const char *headline)
{
    bool output_is_shown = report_args.show_output || attempt->output.printed;
    g_autofree char *cell = printout_failure_text(attempt->output.printout, !output_is_shown);
    print_block(STYLE_PLAIN, "", cell, G_MAXUINT);
    g_autofree char *error = attempt_error_beside_trace(attempt);
    g_autofree char *trace = attempt_trace(attempt);
    if (!streq(headline, error))
        print_block(STYLE_PLAIN, "", error, G_MAXUINT);
    print_block(STYLE_DIM, "", trace, G_MAXUINT);
    print_block(STYLE_PLAIN, "Run:  ", attempt->url, 1);
    if (invocation->id && !output_is_shown && json_get(attempt->output.printout, "cells") && attempt->outcome.task.id) {
        g_autofree char *name = text_for_shell(attempt->step->id);
        print("      Logs: databricks-run logs %s --id %s\n", name, invocation->id);
    }
    print_block(STYLE_PLAIN, "Hint: ", attempt->output.hint, 5);
}

static void print_attempt(const Report *report, const Invocation *invocation, const Attempt *attempt)
{
    g_autofree char *name = text_one_line(attempt->step->id, 4096), *headline = attempt_headline(attempt);
    g_autofree char *duration = format_duration(attempt->outcome.duration);
    print("[%u/%u] %s ... ", attempt->step->index + 1, invocation->attempts->len, name);
    print_styled(status_styles[attempt->outcome.status], "%s", status_label(attempt->outcome.status));
    if (attempt->outcome.status == STATUS_SUCCEEDED && attempt->number > 1)
        print(" (%s, attempt %d)\n", duration, (int)attempt->number);
    else if (attempt->outcome.status == STATUS_SUCCEEDED)
        print(" (%s)\n", duration);
    else
        print("%s%s\n", headline ? " — " : "", headline ? headline : "");

    if (attempt->outcome.status == STATUS_PLANNED && report->dry_run)
        print_planned(attempt);
    print_times(attempt);
    print_output(attempt);
    if (attempt->outcome.status == STATUS_SUCCEEDED)
        print_block(STYLE_PLAIN, "Result: ", attempt->output.result, OUTPUT_LINES_SHOWN);
    if (status_is_failure(attempt->outcome.status) || attempt->outcome.status == STATUS_UNKNOWN)
        print_failure(invocation, attempt, headline);
}

static void print_left_out(const Invocation *invocation)
{
    const GPtrArray *left_out = invocation->plan->left_out;
    for (guint i = 0; i < MIN(left_out->len, MOST_LEFT_OUT_SHOWN); i++) {
        const LeftOut *item = left_out->pdata[i];
        print_styled(STYLE_DIM, "Left out:  %s (%s)\n", item->name, item->reason);
    }
    if (left_out->len > MOST_LEFT_OUT_SHOWN)
        print_styled(STYLE_DIM, "Left out:  %u more, which --json lists\n", left_out->len - MOST_LEFT_OUT_SHOWN);
}

static const char *describe_sending(const cJSON *sent_as)
{
    if (json_is(sent_as, "mode", "saved_job"))
        return "a run of a saved job of ours";
    return json_is(sent_as, "mode", "one_time_run") ? "a single one-time run" : "separate runs";
}

static void print_header(const Report *report, const Invocation *invocation)
{
    bool dry_run = report->dry_run;
    if (dry_run && invocation->deploy) {
        print_deploy(invocation->deploy, true);
        print("\n");
    }
    g_autofree char *compute = compute_label(invocation);
    print_styled(STYLE_BOLD, "=== Databricks Run%s ===\n", dry_run ? " (dry run)" : "");
    if (invocation->env)
        print("Env:       %s\n", invocation->env);
    if (invocation->job_label)
        print("Job:       %s\n", invocation->scope);
    if (compute)
        print("Cluster:   %s\n", compute);
    g_autofree char *origin = invocation->deployed ? origin_describe(invocation->deployed) : NULL;
    if (origin)
        print("Deployed:  %s\n", origin);
    if (invocation->sent_as)
        print("Sent as:   %s, because %s\n", describe_sending(invocation->sent_as),
              json_text(invocation->sent_as, "reason"));
    print("%-10s %u\n", invocation->job_label ? "Tasks:" : "Notebooks:", invocation->attempts->len);
    print_left_out(invocation);
    FOR_EACH (const char, note, invocation->plan->notes)
        print("Order:     %s\n", note);
    FOR_EACH (const char, remark, invocation->plan->remarks)
        print("Note:      %s\n", remark);
    print("\n");
}

// A printout is fetched only for a report that will show it.
static void finish_step(Report *report, Attempt *attempt)
{
    Status status = attempt->outcome.status;
    report->finished[attempt->step->index] = true;
    bool shows_successes =
        report_args.show_output || report_args.html || (report_args.junit && attempt->output.printed);
    if (status_is_failure(status) || (status == STATUS_SUCCEEDED && shows_successes))
        printouts_ask(report->printouts, attempt);
}

static void print_finished(Report *report, const Invocation *invocation, bool all)
{
    for (; report->printed < invocation->attempts->len; report->printed++) {
        const Attempt *attempt = invocation->attempts->pdata[report->printed];
        if (!all && (!report->finished[attempt->step->index] || printouts_is_coming(report->printouts, attempt)))
            return;
        if (common_args.json)
            continue;
        print_attempt(report, invocation, attempt);
        printout_trim(attempt->output.printout, OUTPUT_KEPT);
    }
}

static void begin(Report *report, const Invocation *invocation)
{
    if (report->begun)
        return;
    report->begun = true;
    report->finished = g_new0(bool, invocation->attempts->len);
    report->printouts = printouts_new(report->api, report_args.show_output ? 0 : OUTPUT_KEPT);
    FOR_EACH (Attempt, attempt, invocation->attempts)
        if (attempt->outcome.status != STATUS_PLANNED && !status_is_open(attempt->outcome.status))
            finish_step(report, attempt);
    if (!common_args.json)
        print_header(report, invocation);
    print_finished(report, invocation, false);
}

// The notebooks of a single run share one URL.
static void announce(Report *report, const Attempt *attempt)
{
    if (!attempt->url || streq(attempt->url, report->last_url))
        return;
    text_assign(&report->last_url, attempt->url);
    // The local engine's URL is only a log, which the report shows anyway.
    Tone tone = g_str_has_prefix(attempt->url, "file:") ? TONE_TRACE : TONE_NOTE;
    user_tell(report->cli->user, tone, "Running %s: %s", attempt->step->id, attempt->url);
}

static void announce_retry(User *user, const Attempt *attempt)
{
    g_autofree char *headline = attempt_headline(attempt);
    user_tell(user, TONE_WARNING, "%s: attempt %d failed (%s); trying again", attempt->step->id, (int)attempt->number,
              headline ? headline : status_label(attempt->outcome.status));
}

void report_observe(void *self, Event event, const Invocation *invocation, const Attempt *attempt)
{
    Report *report = self;
    User *user = report->cli->user;
    switch (event) {
    case EVENT_PLANNED:
        begin(report, invocation);
        break;
    case EVENT_STARTED:
        if (!report->has_started_step)
            ci_reports_mark_unfinished();
        report->has_started_step = true;
        announce(report, attempt);
        break;
    case EVENT_RETRYING:
        announce_retry(user, attempt);
        break;
    case EVENT_FINISHED:
        finish_step(report, invocation->attempts->pdata[attempt->step->index]);
        print_finished(report, invocation, false);
        if (report->printed < attempt->step->index &&
            status_is_failure(attempt->outcome.status)) // its turn in the report comes later
            user_tell(user, TONE_NOTE, "%s: %s", attempt->step->id, status_label(attempt->outcome.status));
        break;
    case EVENT_TICK:
        if (report->begun && printouts_advance(report->printouts))
            print_finished(report, invocation, false);
        if (loop_due(report->cli->loop, report->next_progress)) {
            report->next_progress = clock_now() + SECOND / 4;
            progress_show(user, invocation, report->jobs);
        }
        break;
    }
}

static void print_summary(const Invocation *invocation)
{
    guint counts[G_N_ELEMENTS(status_styles)] = {0};
    FOR_EACH (const Attempt, attempt, invocation->attempts)
        counts[status_is_failure(attempt->outcome.status) ? STATUS_FAILED : attempt->outcome.status]++;
    static const struct {
        const char *label;
        Status status;
        bool always;
    } rows[] = {{"Succeeded:", STATUS_SUCCEEDED, true}, {"Reused:", STATUS_REUSED},
                {"Submitted:", STATUS_SUBMITTED},       {"Failed:", STATUS_FAILED, true},
                {"Unknown:", STATUS_UNKNOWN},           {"Skipped:", STATUS_SKIPPED, true},
                {"Excluded:", STATUS_EXCLUDED}};
    print_styled(STYLE_BOLD, "\n=== SUMMARY ===\n");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (rows[i].always || counts[rows[i].status])
            print("%-10s %u\n", rows[i].label, counts[rows[i].status]);
    g_autofree char *duration = format_duration(invocation->duration);
    print("Duration:  %s\n", duration);
}

void report_end(Report *report, const Invocation *invocation)
{
    if (report->begun)
        printouts_wait(report->printouts);
    user_clear_status(report->cli->user);
    if (common_args.json) {
        g_autoptr(cJSON) head = invocation_describe_head(invocation);
        print_invocation_document(head, invocation);
    } else if (report->begun) {
        print_finished(report, invocation, true);
        if (report->dry_run && invocation->plan->advice)
            print("\n%s\n", invocation->plan->advice);
        if (report->dry_run)
            print("\nNothing was run.\n");
        else
            print_summary(invocation);
    }
    FOR_EACH (Attempt, attempt, invocation->attempts)
        printout_trim(attempt->output.printout, OUTPUT_KEPT);
}

void report_clear(Report *report)
{
    g_clear_pointer(&report->printouts, printouts_free);
    g_clear_pointer(&report->api, api_free);
    g_free(report->finished);
    g_free(report->last_url);
}
