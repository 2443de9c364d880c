#include "report/report.h"

#include "base/each.h"
#include "base/text.h"
#include "report/deploy_report.h"
#include "report/progress.h"

#include <string.h>

static const struct {
    const char *label;
    Style style;
} looks[] = {
    [STATUS_PLANNED] = {"PLANNED", STYLE_DIM},     [STATUS_SUBMITTED] = {"SUBMITTED", STYLE_PLAIN},
    [STATUS_SUCCEEDED] = {"SUCCESS", STYLE_GOOD},  [STATUS_FAILED] = {"FAILED", STYLE_BAD},
    [STATUS_TIMED_OUT] = {"TIMED OUT", STYLE_BAD}, [STATUS_CANCELED] = {"CANCELED", STYLE_WARN},
    [STATUS_SKIPPED] = {"SKIPPED", STYLE_DIM},     [STATUS_REUSED] = {"REUSED", STYLE_GOOD},
    [STATUS_UNKNOWN] = {"UNKNOWN", STYLE_WARN},
};

const char *status_label(Status status)
{
    return looks[status].label;
}

char *task_headline(const Task *task)
{
    const char *error = task->error ? task->error + strspn(task->error, " \r\n") : "";
    g_autofree char *line = g_strndup(error, strcspn(error, "\n"));
    return *line ? text_one_line(line, 300) : NULL;
}

char *compute_label(const Invocation *invocation)
{
    const char *id = json_text(invocation->compute, "id"), *name = json_text(invocation->compute, "name");
    return id && name ? g_strdup_printf("%s (%s)", name, id) : g_strdup(id ? id : name);
}

// Of a long text, the end is what matters: that is where a trace names its cause.
static void print_block(Style style, const char *prefix, const char *text, guint most_lines)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text ? text : ""));
    g_auto(GStrv) lines = g_strsplit(trimmed, "\n", -1);
    guint count = g_strv_length(lines), first = count > most_lines ? count - most_lines : 0;
    if (first)
        print_styled(STYLE_DIM, "      (%u earlier lines are left out)\n", first);
    for (guint i = first; i < count; i++)
        print_styled(style, "      %-*s%.2000s\n", (int)strlen(prefix), i == first ? prefix : "", lines[i]);
}

static void print_planned(const Task *task)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (Task, need, task->needs)
        g_ptr_array_add(names, need->name);
    g_autofree char *needs = text_join(names, ", ", 8);
    print_block(STYLE_DIM, "needs: ", needs, 1);
    print_block(STYLE_DIM, "keeps its place: ", task->barrier, 5);
}

static void print_task(const Report *report, const Invocation *invocation, const Task *task)
{
    g_autofree char *name = text_one_line(task->name, 4096), *headline = task_headline(task);
    g_autofree char *duration = format_duration(task->duration);
    print("[%u/%u] %s ... ", task->index + 1, invocation->tasks->len, name);
    print_styled(looks[task->status].style, "%s", status_label(task->status));
    if (task->status == STATUS_SUCCEEDED && task->attempts > 1)
        print(" (%s, attempt %d)\n", duration, (int)task->attempts);
    else if (task->status == STATUS_SUCCEEDED)
        print(" (%s)\n", duration);
    else
        print("%s%s\n", headline ? " — " : "", headline ? headline : "");

    if (task->status == STATUS_PLANNED && report->dry_run)
        print_planned(task);
    print_block(STYLE_PLAIN, "", task->output, 40);
    if (task->status == STATUS_SUCCEEDED)
        print_block(STYLE_PLAIN, "Result: ", task->result, 40);
    if (!status_is_failure(task->status) && task->status != STATUS_UNKNOWN)
        return;
    if (!streq(headline, task->error) && !(task->trace && task->error && strstr(task->trace, task->error)))
        print_block(STYLE_PLAIN, "", task->error, 60);
    print_block(STYLE_DIM, "", task->trace, 200);
    print_block(STYLE_PLAIN, "Run:  ", task->url, 1);
    print_block(STYLE_PLAIN, "Hint: ", task->hint, 5);
}

static void print_left_out(const Invocation *invocation)
{
    int count = cJSON_GetArraySize(invocation->left_out), shown = 0;
    const cJSON *entry;
    cJSON_ArrayForEach (entry, invocation->left_out)
        if (shown++ < 20)
            print_styled(STYLE_DIM, "Left out:  %s (%s)\n", json_text_or(entry, "name", ""),
                         json_text_or(entry, "reason", ""));
    if (count > 20)
        print_styled(STYLE_DIM, "Left out:  %d more, which --json lists\n", count - 20);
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
    if (compute)
        print("Cluster:   %s\n", compute);
    print("Notebooks: %u\n", invocation->tasks->len);
    print_left_out(invocation);
    FOR_EACH (const char, note, invocation->notes)
        print("Order:     %s\n", note);
    print("\n");
}

static void print_finished(Report *report, const Invocation *invocation, bool all)
{
    for (; report->printed < invocation->tasks->len; report->printed++) {
        const Task *task = invocation->tasks->pdata[report->printed];
        if (!all && !report->finished[task->index])
            return;
        if (!common_args.json)
            print_task(report, invocation, task);
    }
}

static void begin(Report *report, const Invocation *invocation)
{
    if (report->begun)
        return;
    report->begun = true;
    report->finished = g_new(bool, invocation->tasks->len);
    FOR_EACH (const Task, task, invocation->tasks)
        report->finished[task->index] = task->status != STATUS_PLANNED && !status_is_open(task->status);
    if (!common_args.json)
        print_header(report, invocation);
    print_finished(report, invocation, false);
}

// The notebooks of a single run share one URL.
static void announce(Report *report, const Task *task)
{
    if (!task->url || streq(task->url, report->last_url))
        return;
    text_assign(&report->last_url, task->url);
    // The local engine's URL is only a log, which the report shows anyway.
    Tone tone = g_str_has_prefix(task->url, "file:") ? TONE_TRACE : TONE_NOTE;
    user_tell(report->cli->user, tone, "Running %s: %s", task->name, task->url);
}

static void announce_retry(User *user, const Task *task)
{
    g_autofree char *headline = task_headline(task);
    user_tell(user, TONE_WARNING, "%s: attempt %d failed (%s); trying again", task->name, (int)task->attempts,
              headline ? headline : status_label(task->status));
}

void report_observe(void *self, Event event, const Invocation *invocation, const Task *task)
{
    Report *report = self;
    User *user = report->cli->user;
    switch (event) {
    case EVENT_PLANNED:
        begin(report, invocation);
        break;
    case EVENT_STARTED:
        announce(report, task);
        break;
    case EVENT_RETRYING:
        announce_retry(user, task);
        break;
    case EVENT_FINISHED:
        report->finished[task->index] = true;
        print_finished(report, invocation, false);
        if (report->printed <= task->index && status_is_failure(task->status)) // its turn in the report comes later
            user_tell(user, TONE_NOTE, "%s: %s", task->name, status_label(task->status));
        break;
    case EVENT_TICK:
        if (loop_due(report->cli->loop, report->next_progress)) {
            report->next_progress = clock_now() + SECOND / 4;
            progress_show(user, invocation);
        }
        break;
    }
}

static void print_summary(const Invocation *invocation)
{
    guint counts[G_N_ELEMENTS(looks)] = {0};
    FOR_EACH (const Task, task, invocation->tasks)
        counts[status_is_failure(task->status) ? STATUS_FAILED : task->status]++;
    static const struct {
        const char *label;
        Status status;
        bool always;
    } rows[] = {{"Succeeded:", STATUS_SUCCEEDED, true}, {"Reused:", STATUS_REUSED},
                {"Submitted:", STATUS_SUBMITTED},       {"Failed:", STATUS_FAILED, true},
                {"Unknown:", STATUS_UNKNOWN},           {"Skipped:", STATUS_SKIPPED, true}};
    print_styled(STYLE_BOLD, "\n=== SUMMARY ===\n");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++)
        if (rows[i].always || counts[rows[i].status])
            print("%-10s %u\n", rows[i].label, counts[rows[i].status]);
    g_autofree char *duration = format_duration(invocation->duration);
    print("Duration:  %s\n", duration);
}

void report_end(Report *report, const Invocation *invocation)
{
    user_clear_status(report->cli->user);
    if (common_args.json) {
        g_autoptr(cJSON) document = invocation_describe(invocation);
        print_json(document);
    } else if (report->begun) {
        print_finished(report, invocation, true);
        if (report->dry_run)
            print("\nNothing was run.\n");
        else
            print_summary(invocation);
    }
    g_clear_pointer(&report->finished, g_free);
    g_clear_pointer(&report->last_url, g_free);
}
