#include "report/running.h"

#include "base/each.h"
#include "base/text.h"
#include "report/ci_reports.h"
#include "report/report.h"
#include "run/run.h"

#include <string.h>

static struct {
    gint64 jobs, retries;
    bool deploy, force, dry_run, changed, keep_going, separate_runs, yes, no_start;
} args = {.retries = -1};

const Option running_options[] = {
    {"jobs", 'j', "N", "run up to N notebooks at once, where what they read and write allows it", .number = &args.jobs,
     .least = 1, .most = 1000},
    {"deploy", 0, NULL, "deploy the local sources first; if that fails, nothing runs", .flag = &args.deploy},
    {"force", 0, NULL, "let --deploy or --job replace edits in the workspace, after saving a copy", .flag = &args.force,
     .topic = TOPIC_FAILURES},
    {"dry-run", 0, NULL, "show the plan, and change nothing", .flag = &args.dry_run},
    {"changed", 0, NULL, "run only what has changed since it last succeeded, and what follows from it",
     .flag = &args.changed, .topic = TOPIC_CHOOSING},
    {"retries", 0, "N", "run a notebook that failed or timed out up to N more times", .number = &args.retries,
     .least = 0, .most = 100, .topic = TOPIC_FAILURES},
    {"keep-going", 0, NULL, "after a failure, skip only what depends on it", .flag = &args.keep_going,
     .topic = TOPIC_FAILURES},
    {"separate-runs", 0, NULL, "send each notebook as a run of its own, even if each then starts its own compute",
     .flag = &args.separate_runs, .topic = TOPIC_COMPUTE},
    {"yes", 'y', NULL, "do not ask before starting a cluster, or running a --job in production", .flag = &args.yes,
     .topic = TOPIC_COMPUTE},
    {"no-start", 0, NULL, "never start a stopped cluster", .flag = &args.no_start, .topic = TOPIC_COMPUTE},
    {.shared = &role_option},
    {0},
};

void running_read_options(RunOptions *options)
{
    options->jobs = (int)args.jobs;
    options->overrides.retries = (int)args.retries;
    options->deploy = args.deploy;
    options->force = args.force;
    options->dry_run = args.dry_run;
    options->reuse.changed = args.changed;
    options->keep_going = args.keep_going;
    options->separate_runs = args.separate_runs;
    options->yes = args.yes;
    options->no_start = args.no_start;
}

// What a suggested `resume ID` needs of this command line. All else is on record.
static char *flags_to_repeat(void)
{
    GString *flags = g_string_new(args.deploy ? " --deploy" : "");
    const char *project = common_args.project;
    if (project) {
        g_autofree char *quoted = text_for_shell(project);
        g_string_append_printf(flags, " --project %s", quoted);
    }
    return g_string_free(flags, false);
}

// After a fix in the local sources, a resume alone would run the workspace's old copy again.
static bool fix_needs_deploy(const Settings *settings, const Invocation *invocation)
{
    bool is_local = false;
    if (args.deploy || invocation->job_label || !settings_env(settings) ||
        !settings_local_engine(settings, &is_local, NULL) || is_local)
        return false;
    FOR_EACH (const Attempt, attempt, invocation->attempts)
        if (attempt->outcome.status == STATUS_FAILED && attempt_may_have_run(attempt))
            return true;
    return false;
}

void running_say_how_to_resume(const Invocation *invocation, GError **error)
{
    g_autofree char *flags = flags_to_repeat();
    error_append(error, "To continue from here: databricks-run resume %s%s", invocation->id, flags);
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, invocation->parameters)
        if (!cJSON_IsString(parameter))
            error_append(error, "Give --param %s again: it held a credential, so it was not recorded.",
                         parameter->string);
}

// A refusal says for itself how to go on.
static bool is_worth_resuming(const Report *report, const Invocation *invocation, const GError *error)
{
    if (!invocation->id || invocation->submissions->len == 0 || args.dry_run)
        return false;
    return report->begun || error_is(error, ERROR_INTERRUPTED);
}

static void say_how_to_attach(const Invocation *invocation)
{
    g_autoptr(GPtrArray) open = invocation_open_submissions(invocation);
    FOR_EACH (const Submission, submission, open)
        print("\nRun %" G_GINT64_FORMAT ": %s\n", submission->run_id, submission->url ? submission->url : "");
    if (invocation->id)
        print("Follow it with: databricks-run attach %s\n", invocation->id);
}

bool running_run(Cli *cli, const Settings *settings, RunOptions *options, GError **error)
{
    g_autofree char *flags = flags_to_repeat();
    options->reuse.flags = flags;
    g_autoptr(Invocation) invocation = invocation_new();
    g_auto(Report) report = {cli, .dry_run = options->dry_run, .jobs = options->jobs};
    if (!report.jobs && !settings_jobs(settings, &report.jobs, NULL))
        report.jobs = 1;
    Context context = {cli_loop(cli), cli->user, settings, report_observe, &report, &report.api};
    bool ok = run_selection(&context, options, invocation, error);
    report_end(&report, invocation);
    ci_reports_write(cli, invocation);
    if (!ok && is_worth_resuming(&report, invocation, *error)) {
        running_say_how_to_resume(invocation, error);
        if (fix_needs_deploy(settings, invocation))
            error_append(error, "If you fix it in the local sources, add --deploy.");
    }
    if (ok && invocation->status == STATUS_SUBMITTED && !common_args.json)
        say_how_to_attach(invocation);
    return ok;
}

void running_refuse(Cli *cli, const GError *error)
{
    g_autoptr(Invocation) invocation = invocation_new();
    invocation_end(invocation, STATUS_FAILED, error->message);
    report_end(&(Report){cli}, invocation);
    ci_reports_write(cli, invocation);
}
