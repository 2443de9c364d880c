// The default command: run notebooks, a layer or the pipeline.
#include "cli/selection.h"
#include "report/ci_reports.h"
#include "report/running.h"

static struct {
    const char *each;
    bool resume, single_run, no_wait;
} args;

static const Option options[] = {
    {"each", 0, "KEY=VALUES",
     "run everything once for each value, in turn: a,b,c, 1..12, 2027-01-01..2027-01-31 or @FILE", .text = &args.each,
     .topic = TOPIC_CHOOSING},
    {"resume", 0, NULL, "continue the latest invocation of this command; what succeeded is not run again",
     .flag = &args.resume, .topic = TOPIC_FAILURES},
    {"single-run", 0, NULL, "submit everything as one run, which goes on if this command dies",
     .flag = &args.single_run, .topic = TOPIC_COMPUTE},
    {"no-wait", 0, NULL, "submit a single run and return; follow it later with `attach`", .flag = &args.no_wait,
     .topic = TOPIC_COMPUTE},
    {0},
};

static bool run(Cli *cli, GError **error)
{
    g_auto(Backfill) backfill = {0};
    g_auto(RunOptions) wanted = {.reuse.resume = args.resume, .single_run = args.single_run, .no_wait = args.no_wait};
    cli_run_options(cli->operands, &wanted);
    running_read_options(&wanted);
    bool is_valid = ci_reports_begin(error) && cli_choose_project(cli, false, &wanted, error);
    if (is_valid && args.each)
        is_valid = backfill_parse(args.each, &backfill, error);
    if (!is_valid) {
        running_refuse(cli, *error);
        return false;
    }
    wanted.backfill = backfill;
    return running_run(cli, cli->settings, &wanted, error);
}

const Command run_command = {
    "run",
    "run notebooks, a layer, the whole pipeline or a declared job",
    "[NOTEBOOK...]",
    {selection_options, job_options, compute_options, running_options, options, report_options},
    "databricks-run --env dev --layer bronze\n"
    "databricks-run --env dev --pipeline -j 8\n"
    "databricks-run --env dev bronze/orders --param date=2027-01-31\n"
    "databricks-run --env dev --layer bronze --each day=2027-01-01..2027-01-31\n"
    "# a job of databricks.yml, from this checkout\n"
    "databricks-run --job nightly\n"
    "# a release step: deploy, then run\n"
    "databricks-run --env prod --pipeline --deploy\n"
    "# after a failure or a crash\n"
    "databricks-run --env dev --pipeline --resume\n",
    run,
    .refuse = running_refuse,
};
