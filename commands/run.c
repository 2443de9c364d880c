// The default command: run notebooks, a layer or the pipeline.
#include "run/run.h"
#include "base/each.h"
#include "base/text.h"
#include "cli/selection.h"
#include "report/ci_reports.h"
#include "report/report.h"

#include <string.h>

static struct {
    gint64 jobs, retries;
    bool deploy, force, dry_run, resume, changed, keep_going, single_run, no_wait, yes, no_start;
} args = {.retries = -1};

static const Option options[] = {
    {"jobs", 'j', "N", "run up to N notebooks at once, where what they read and write allows it", .number = &args.jobs,
     .least = 1, .most = 1000},
    {"deploy", 0, NULL, "deploy the local sources first; if that fails, nothing runs", .flag = &args.deploy},
    {"force", 0, NULL, "let --deploy replace what was edited in the workspace, after saving a copy",
     .flag = &args.force},
    {"dry-run", 0, NULL, "show the plan, and change nothing", .flag = &args.dry_run},
    {"resume", 0, NULL, "continue the latest invocation of this command; what succeeded is not run again",
     .flag = &args.resume},
    {"changed", 0, NULL, "run only what has changed since it last succeeded, and what follows from it",
     .flag = &args.changed},
    {"retries", 0, "N", "run a notebook that failed or timed out up to N more times", .number = &args.retries,
     .least = 0, .most = 100},
    {"keep-going", 0, NULL, "after a failure, skip only what depends on it", .flag = &args.keep_going},
    {"single-run", 0, NULL, "submit everything as one run, which goes on if this command dies",
     .flag = &args.single_run},
    {"no-wait", 0, NULL, "submit a single run and return; follow it later with `attach`", .flag = &args.no_wait},
    {"yes", 'y', NULL, "start a stopped cluster without asking", .flag = &args.yes},
    {"no-start", 0, NULL, "never start a stopped cluster", .flag = &args.no_start},
    {.shared = &role_option},
    {0},
};

// The command as typed, plus --resume. Parameters are left out: they are on record, and CI logs are widely read.
static char *resume_command(const Cli *cli)
{
    GString *command = g_string_new("databricks-run");
    for (char **argument = cli->argv + 1; *argument; argument++) {
        bool plain = !(*argument)[strspn(*argument, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_./=+:,@")];
        g_autofree char *quoted = plain ? g_strdup(*argument) : g_shell_quote(*argument);
        if (streq(*argument, "--param") && argument[1])
            argument++;
        else if (!g_str_has_prefix(*argument, "--param=") && !streq(*argument, "--resume"))
            g_string_append_printf(command, " %s", quoted);
    }
    return g_string_free(g_string_append(command, " --resume"), false);
}

// After a fix in the local sources, --resume alone would run the workspace's old copy again.
static bool fix_needs_deploy(const Cli *cli, const Invocation *invocation)
{
    bool local = false, failed = false;
    FOR_EACH (const Task, task, invocation->tasks)
        failed |= task->status == STATUS_FAILED;
    return failed && !args.deploy && settings_env(cli->settings) &&
           settings_local_engine(cli->settings, &local, NULL) && !local;
}

static void say_how_to_continue(const Cli *cli, const Invocation *invocation, GError **error)
{
    const Task *begun = NULL;
    FOR_EACH (const Task, task, invocation->tasks)
        begun = task->attempts && task->status != STATUS_REUSED ? task : begun;
    if (!begun)
        return;
    if (*error && invocation->id) {
        g_autofree char *command = resume_command(cli);
        error_append(error, "To continue from here: %s", command);
        if (fix_needs_deploy(cli, invocation))
            error_append(error, "If you fix it in the local sources, add --deploy.");
    } else if (!*error && invocation->status == STATUS_SUBMITTED && !common_args.json) {
        print("\nRun %" G_GINT64_FORMAT ": %s\n", begun->run_id, begun->url ? begun->url : "");
        if (invocation->id)
            print("Follow it with: databricks-run attach %s\n", invocation->id);
    }
}

static bool run(Cli *cli, GError **error)
{
    g_auto(RunOptions) wanted = {
        .jobs = (int)args.jobs,
        .yes = args.yes,
        .no_start = args.no_start,
        .dry_run = args.dry_run,
        .deploy = args.deploy,
        .force = args.force,
        .keep_going = args.keep_going,
        .resume = args.resume,
        .changed = args.changed,
        .single_run = args.single_run,
        .no_wait = args.no_wait,
    };
    cli_run_options(cli, &wanted);
    wanted.overrides.retries = (int)args.retries;
    g_autoptr(Invocation) invocation = invocation_new();
    Report report = {cli, .dry_run = args.dry_run};
    if (ci_reports_begin(error) && cli_settings(cli, error))
        invoke(&(Context){cli_loop(cli), cli->user, cli->settings, report_observe, &report}, &wanted, invocation,
               error);
    else
        invocation_end(invocation, *error);
    report_end(&report, invocation);
    ci_reports_write(cli, invocation);
    if (report.begun)
        say_how_to_continue(cli, invocation, error);
    return !*error;
}

static void refuse(Cli *cli, const GError *error)
{
    g_autoptr(Invocation) invocation = invocation_new();
    invocation_end(invocation, error);
    report_end(&(Report){cli}, invocation);
    ci_reports_write(cli, invocation);
}

const Command run_command = {
    "run",
    "run notebooks, a layer or the whole pipeline",
    "[NOTEBOOK...]",
    {selection_options, compute_options, options, report_options},
    "databricks-run --env dev --layer bronze\n"
    "databricks-run --env dev --pipeline -j 8\n"
    "databricks-run --env dev bronze/orders --param date=2027-01-31\n"
    "# a release step: deploy, then run\n"
    "databricks-run --env prod --pipeline --deploy\n"
    "# after a failure or a crash\n"
    "databricks-run --env dev --pipeline --resume\n",
    run,
    .refuse = refuse,
};
