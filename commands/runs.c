// `runs`: any job's runs, whoever started them.
#include "api/job_runs.h"
#include "api/trace.h"
#include "base/text.h"
#include "printout/fetch.h"
#include "printout/printout.h"
#include "report/cells.h"
#include "services/job_run.h"

#include <string.h>

#define NEVER_RAN "BLOCKED QUEUED SKIPPED EXCLUDED DISABLED UPSTREAM_FAILED UPSTREAM_CANCELED"

static struct {
    const char *job, *type;
    bool active, completed;
    Millis since, until;
} args;

static const TableColumn columns[] = {
    {"RUN", "run_id"},
    {"JOB", "job_id"},
    {"STATE", NULL, column_run_state},
    {"STARTED", "start_time", column_time},
    {"DURATION", NULL, column_run_duration},
    {"NAME", "run_name"},
    {0},
};

static bool read_type(const char *typed, const char **type, GError **error)
{
    static const char *const types[][2] = {{"job", "JOB_RUN"}, {"submit", "SUBMIT_RUN"}, {"workflow", "WORKFLOW_RUN"}};
    for (size_t i = 0; typed && i < G_N_ELEMENTS(types); i++)
        if (g_ascii_strcasecmp(typed, types[i][0]) == 0 || g_ascii_strcasecmp(typed, types[i][1]) == 0)
            *type = types[i][1];
    if (!typed || *type)
        return true;
    return fail(error, ERROR_USAGE, "--type takes job, submit or workflow, not '%s'", typed);
}

static bool list(Cli *cli, GError **error)
{
    RunFilter filter = {.active = args.active, .completed = args.completed, .since = args.since, .until = args.until};
    if (filter.active && filter.completed)
        return fail(error, ERROR_USAGE, "give --active or --completed, or neither for all runs");
    if (!read_type(args.type, &filter.type, error) || !cli_api(cli, error))
        return false;
    if (filter.until && filter.since > filter.until)
        return fail(error, ERROR_USAGE, "--since is later than --until");
    if (args.job) {
        g_autoptr(cJSON) job = resolve(cli->api, KIND_JOB, args.job, error);
        if (!job)
            return false;
        filter.job_id = json_int(job, "job_id");
    }
    g_autoptr(Pager) pager = runs_list(cli->api, &filter);
    return show_list(columns, pager, error);
}

static bool get(Cli *cli, GError **error)
{
    g_autoptr(cJSON) run = resolve_operand(cli, KIND_RUN, error);
    if (run)
        show_run(run);
    return run != NULL;
}

static void print_lines(const char *text)
{
    if (text && *text)
        print("%s%s", text, g_str_has_suffix(text, "\n") ? "" : "\n");
}

// A script may read the result of a task that `is_alone`. So that stays as it is, and alone on standard output.
static void print_output(Cli *cli, const cJSON *output, bool is_alone)
{
    const char *result = json_text_or(output, "notebook_output.result", NULL);
    bool has_trace = json_text_or(output, "error_trace", NULL);
    g_autofree char *cells = g_strchomp(printout_text(output, !has_trace));
    if (*cells && result && is_alone)
        user_tell(cli->user, TONE_NOTE, "%s", cells);
    else
        print_lines(cells);
    if (result && is_alone) {
        print_data(result, strlen(result));
        print("%s", g_str_has_suffix(result, "\n") ? "" : "\n");
    } else {
        print_lines(result);
    }
    print_lines(json_text(output, "logs"));
    g_autofree char *reason = trace_as_plain_text(json_text(output, "error"));
    g_autofree char *trace = trace_as_plain_text(json_text(output, "error_trace"));
    print_lines(reason);
    print_lines(trace);
    if (json_true(output, "notebook_output.truncated") || json_true(output, "logs_truncated"))
        user_tell(cli->user, TONE_WARNING, "the workspace has truncated this output");
}

// Adds the printout's members to what get-output gave, which has all there is for other kinds of task.
static bool add_cells(Cli *cli, const cJSON *task, cJSON *output, GError **error)
{
    TaskRun task_run = task_run_of(task);
    if (json_get(output, "notebook_output")) // of some tasks, only the id is known
        task_run.kind = TASK_NOTEBOOK;
    if (task_run.kind == TASK_OTHER || text_in(run_state(task), NEVER_RAN))
        return true;
    g_autoptr(cJSON) printout = printout_get(cli->api, &task_run, error);
    if (json_true(printout, "missing") && !common_args.json) {
        user_tell(cli->user, TONE_WARNING, "%s", json_text(printout, "note"));
        json_remove(printout, "note");
    }
    json_merge(output, printout);
    return printout != NULL;
}

// A task that never ran, or that only starts others, has no output to give.
static cJSON *output_or_none(Cli *cli, const cJSON *task, GError **error)
{
    g_autoptr(GError) cause = NULL;
    cJSON *output = task_output(cli->api, task, &cause);
    if (output)
        return output;
    if (!error_is(cause, ERROR_REFUSED) && !error_is(cause, ERROR_CONFLICT))
        return fail_null(error, cause->code, "%s", cause->message);
    if (task_run_of(task).kind != TASK_LOOP)
        user_tell(cli->user, TONE_WARNING, "task %s has no output: %s", json_text_or(task, "task_key", "?"),
                  cause->message);
    output = cJSON_CreateObject();
    json_set_copy(output, "metadata", task);
    return output;
}

static bool show_outputs_of_tasks(Cli *cli, const cJSON *tasks, GError **error)
{
    g_autoptr(cJSON) outputs = cJSON_CreateArray();
    const cJSON *task;
    cJSON_ArrayForEach (task, tasks) {
        cJSON *output = output_or_none(cli, task, error);
        if (!output)
            return false;
        cJSON_AddItemToArray(outputs, output);
        if (!add_cells(cli, task, output, error))
            return false;
        if (!common_args.json) {
            print_styled(STYLE_BOLD, "=== %s: %s ===\n", json_text_or(task, "task_key", "?"), run_state(task));
            print_output(cli, output, false);
        }
    }
    if (common_args.json)
        print_json(outputs);
    return true;
}

static bool show_output_of_task(Cli *cli, const cJSON *task, GError **error)
{
    bool is_loop = task_run_of(task).kind == TASK_LOOP;
    g_autoptr(cJSON) output = is_loop ? output_or_none(cli, task, error) : task_output(cli->api, task, error);
    if (!output || !add_cells(cli, task, output, error))
        return false;
    if (common_args.json)
        print_json(output);
    else
        print_output(cli, output, true);
    return true;
}

static bool show_output(Cli *cli, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) run = resolve_operand(cli, KIND_RUN, &cause);
    if (!run) {
        // The id may be a task's. The API documents that such an id gives the output, but not that it gives a run.
        g_autoptr(cJSON) task = cJSON_CreateObject();
        json_set_text(task, "run_id", cli_operand(cli, 0));
        bool may_be_task = cli->api && error_is(cause, ERROR_USAGE) &&
                           g_ascii_string_to_signed(cli_operand(cli, 0), 10, 1, G_MAXINT64, NULL, NULL);
        if (may_be_task && show_output_of_task(cli, task, NULL))
            return true;
        return fail_with(error, &cause);
    }
    if (!run_has_ended(run))
        user_tell(cli->user, TONE_WARNING, "the run is still %s, so its output is not complete", run_state(run));
    g_autoptr(cJSON) tasks = run_tasks(run);
    if (cJSON_GetArraySize(tasks) > 1)
        return show_outputs_of_tasks(cli, tasks, error);
    return show_output_of_task(cli, tasks->child ? tasks->child : run, error);
}

static bool wait_for_end(Cli *cli, GError **error)
{

    g_autoptr(cJSON) run = resolve_operand(cli, KIND_RUN, error);
    if (!run)
        return false;
    return follow_and_show_run(cli, &run, false, service_args.timeout, error);
}

static bool cancel(Cli *cli, GError **error)
{

    g_autoptr(cJSON) run = resolve_operand(cli, KIND_RUN, error);
    if (!run)
        return false;
    g_autofree char *label = kind_label(KIND_RUN, run);
    if (run_has_ended(run)) {
        user_tell(cli->user, TONE_NOTE, "There is nothing to cancel: %s has ended", label);
    } else {
        if (run_cancel(cli->api, run, error) && !service_args.no_wait)
            run_wait(cli->api, &run, false, service_args.timeout, error);
        if (!log_outcome(cli, *error, "CANCEL", "%s", label))
            return false;
    }
    show_run(run);
    return true;
}

static const Option filter_options[] = {
    {"job", 0, "JOB", "only this job's runs: a name, an id or a URL", .text = &args.job},
    {"active", 0, NULL, "only runs that have not ended", .flag = &args.active},
    {"completed", 0, NULL, "only runs that have ended", .flag = &args.completed},
    {"type", 0, "TYPE", "job, submit (one-time runs) or workflow (started by a notebook)", .text = &args.type},
    {"since", 0, "TIME", "only runs that started then or later: 2027-01-31, 2027-01-31T09:30:00Z, or an age such as 2h",
     .time = &args.since},
    {"until", 0, "TIME", "only runs that started then or earlier", .time = &args.until},
    {0},
};

static const Option timeout_options[] = {
    {"timeout", 0, "SECONDS", "stop waiting after this long, and leave the run going; also 30m, 2h",
     .duration = &service_args.timeout},
    {0},
};

static const Command verbs[] = {
    {"list", "list runs, newest first", NULL, {filter_options, list_options}, .run = list},
    {"get", "show a run and its tasks", "RUN", .run = get},
    {"output", "show what each task of a run printed, and its result or error", "RUN", .run = show_output},
    {"wait",
     "follow a run to its end, never cancelling it; fail unless it succeeds",
     "RUN",
     {timeout_options},
     .run = wait_for_end},
    {"cancel", "cancel a run, and wait until it has ended", "RUN", {wait_options}, .run = cancel},
    {0},
};

const Command runs_command = {
    "runs",
    "list, read, wait for and cancel job runs",
    .examples = "databricks-run runs list --job nightly --since 2d\n"
                "databricks-run runs output 418230985123\n",
    .verbs = verbs,
};
