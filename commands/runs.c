// `runs`: any job's runs, whoever started them.
#include "api/job_runs.h"
#include "base/text.h"
#include "services/job_run.h"

#include <string.h>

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

static void print_output(Cli *cli, const cJSON *output)
{
    static const char *const parts[] = {"notebook_output.result", "logs", "error", "error_trace"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const char *text = json_text_or(output, parts[i], NULL);
        if (!text)
            continue;
        if (i == 0) // a script may read the result, so it stays as it is
            print_data(text, strlen(text));
        else
            print("%s", text);
        if (!g_str_has_suffix(text, "\n"))
            print("\n");
    }
    if (json_true(output, "notebook_output.truncated") || json_true(output, "logs_truncated"))
        user_tell(cli->user, TONE_WARNING, "the workspace has truncated this output");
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
    user_tell(cli->user, TONE_WARNING, "task %s has no output: %s", json_text_or(task, "task_key", "?"),
              cause->message);
    output = cJSON_CreateObject();
    json_set(output, "metadata", cJSON_Duplicate(task, true));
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
        if (!common_args.json) {
            print_styled(STYLE_BOLD, "=== %s: %s ===\n", json_text_or(task, "task_key", "?"), run_state(task));
            print_output(cli, output);
        }
    }
    if (common_args.json)
        print_json(outputs);
    return true;
}

static bool show_output_of_task(Cli *cli, const cJSON *task, GError **error)
{
    g_autoptr(cJSON) output = task_output(cli->api, task, error);
    if (output && common_args.json)
        print_json(output);
    else if (output)
        print_output(cli, output);
    return output != NULL;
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
    {"output", "show the result or error of a task, or of each task of a run", "RUN", .run = show_output},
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
