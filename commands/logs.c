// logs: what the steps of an invocation printed.
#include "api/job_runs.h"
#include "api/pages.h"
#include "api/runs.h"
#include "base/each.h"
#include "base/text.h"
#include "cli/records.h"
#include "history/describe.h"
#include "printout/fetch.h"
#include "printout/printout.h"
#include "report/cells.h"
#include "report/texts.h"
#include "run/attach.h"
#include "settings/known_secrets.h"
#include "settings/patterns.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MOST_STEPS_NAMED 20
#define MOST_RECORDS_FETCHED 20
#define MOST_OF_A_LOG ((off_t)(32 * MEGABYTE))

static struct {
    const char *id;
} args;

static const Option options[] = {
    {"id", 0, "ID", "this invocation, as `history` lists it (default: the latest that ran the step)", .text = &args.id},
    {0},
};

typedef struct {

    const Invocation *invocation;
    GPtrArray *secrets;
    Api *api;   // NULL for the local engine
    cJSON *run; // the one that was looked up last
} LogReader;

static bool has_run(const Attempt *attempt)
{
    Status status = attempt->outcome.status;
    return (attempt->run_id || attempt->url) && status != STATUS_SKIPPED && status != STATUS_EXCLUDED;
}

static bool is_meant(const Step *step, const char *typed)
{
    g_autofree char *notebook = g_strndup(step->id, strcspn(step->id, "["));
    g_autofree char *name = g_path_get_basename(notebook);
    return streq(typed, step->task_key) || notebook_matches(typed, step->id) || notebook_matches(typed, notebook) ||
           notebook_matches(typed, name);
}

// The attempts (Attempt) that ran, of the steps that `typed` names; of all, if it is NULL. An exact id names one alone.
static GPtrArray *choose_attempts(const Invocation *invocation, const char *typed)
{
    bool is_exact = false;
    FOR_EACH (const Attempt, attempt, invocation->attempts)
        is_exact |= streq(attempt->step->id, typed);
    GPtrArray *chosen = g_ptr_array_new();
    FOR_EACH (Attempt, attempt, invocation->attempts) {
        bool is_named = !typed || (is_exact ? streq(attempt->step->id, typed) : is_meant(attempt->step, typed));
        if (is_named && has_run(attempt))
            g_ptr_array_add(chosen, attempt);
    }
    return chosen;
}

static char *find_latest(const Cli *cli, const History *history, const char *typed, GError **error)
{
    const char *env = settings_env(cli->settings);
    g_autoptr(GPtrArray) ids = history_ids(history);
    g_autoptr(Invocation) latest = NULL;
    for (guint i = ids->len; i-- > 0;) {
        g_autoptr(Invocation) invocation = history_load(history, ids->pdata[i], READ_STATES, NULL);
        if (!invocation || (env && !streq(env, invocation->env)))
            continue;
        g_autoptr(GPtrArray) chosen = choose_attempts(invocation, typed);
        if (chosen->len > 0)
            return g_strdup(ids->pdata[i]);
        if (!latest && invocation_has_plan(invocation))
            latest = g_steal_pointer(&invocation);
    }
    if (!latest)
        return fail_null(error, ERROR_USAGE, "nothing has been run in this %s yet", env ? "environment" : "project");
    return g_strdup(latest->id); // the one to explain the miss with
}

static bool explain_no_step(const Invocation *invocation, const char *typed, GError **error)
{
    g_autoptr(GPtrArray) all = choose_attempts(invocation, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const Attempt, attempt, all)
        g_ptr_array_add(names, attempt->step->id);
    if (names->len == 0)
        return fail(error, ERROR_USAGE, "no step has run in invocation %s", invocation->id);
    g_autofree char *list = text_join(names, ", ", MOST_STEPS_NAMED);
    return fail(error, ERROR_USAGE, "no step '%s' has run in invocation %s. These have: %s", typed, invocation->id,
                list);
}

// On the local engine, an attempt's URL is its log.
static cJSON *read_local_log(const Attempt *attempt)
{
    cJSON *printout = printout_new();
    g_autofree char *path = g_filename_from_uri(attempt->url, NULL, NULL);
    // A journal may have come from a record that others can write, and must not point us at any other file.
    bool is_ours = path && strstr(path, "/.databricks-run/") && g_str_has_suffix(path, ".log") && !strstr(path, "/../");
    g_auto(Fd) log = is_ours ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (log < 0) {
        printout_note_missing(printout, "its log is no longer on this machine");
        return printout;
    }
    off_t size = MAX(lseek(log, 0, SEEK_END), 0), start = MAX(size - MOST_OF_A_LOG, 0);
    g_autofree char *bytes = g_malloc((gsize)(size - start) + 1);
    ssize_t count = pread(log, bytes, (gsize)(size - start), start);
    g_autofree char *text = g_utf8_make_valid(bytes, MAX(count, 0));
    printout_add_text(printout, text);
    if (start > 0)
        printout_note(printout, "The start is in %s.", path);
    return printout;
}

// Fetching the run also tells which of its parameters are secrets to hide, since those are not recorded.
static bool look_up_task(LogReader *reader, const Attempt *attempt, TaskRun *task, GError **error)
{
    if (!reader->run || json_int(reader->run, "run_id") != attempt->run_id) {
        g_autofree char *path = run_path(attempt->run_id);
        cJSON_Delete(reader->run);
        reader->run = pages_get_all(reader->api, path, error);
    }
    if (!reader->run)
        return false;
    // The journal has no task for a step that was not seen to end, nor if an earlier version wrote it.
    *task = attempt->outcome.task;
    if (task->id)
        return true;
    g_autoptr(GHashTable) latest = run_latest_tasks(reader->run);
    const cJSON *found = attempt->step->task_key ? g_hash_table_lookup(latest, attempt->step->task_key) : NULL;
    *task = task_run_of(found);
    return found || fail(error, ERROR_NOT_FOUND, "its run has no such task");
}

// Only an interruption fails it.
static cJSON *read_printout(LogReader *reader, const Attempt *attempt, GError **error)
{
    if (!reader->api)
        return read_local_log(attempt);
    TaskRun task;
    g_autoptr(GError) cause = NULL;
    if (look_up_task(reader, attempt, &task, &cause))
        return printout_get(reader->api, &task, error);
    if (loop_interrupted(reader->api->loop, error))
        return NULL;
    cJSON *printout = printout_new();
    printout_note_missing(printout, cause->message);
    return printout;
}

static void print_step(const Attempt *attempt, const cJSON *printout)
{
    g_autofree char *name = text_one_line(attempt->step->id, 4096);
    g_autofree char *times = task_times_text(&attempt->outcome.task);
    Status status = attempt->outcome.status;
    const char *label = status == STATUS_REUSED ? "SUCCESS in an earlier run" : status_label(status);
    print_styled(STYLE_BOLD, "=== %s: %s%s%s ===\n", name, label, times ? ", " : "", times ? times : "");
    g_autofree char *text = printout_text(printout, true);
    print("%s", text);
    if (attempt->output.result)
        print("Result: %s\n", attempt->output.result);
    g_autofree char *failure = printout_failed_cell(printout) ? NULL : attempt_error_text(attempt);
    if (failure && *failure)
        print("%s\n", failure);
}

static cJSON *describe_step(const Attempt *attempt, const cJSON *printout)
{
    cJSON *step = attempt_describe(attempt);
    json_merge(step, printout);
    return step;
}

static bool show_steps(LogReader *reader, const GPtrArray *attempts, GError **error)
{
    g_autoptr(cJSON) document = cJSON_CreateObject();
    json_set_text(document, "id", reader->invocation->id);
    cJSON *steps = json_set(document, "notebooks", cJSON_CreateArray());
    guint missing = 0;
    FOR_EACH (const Attempt, attempt, attempts) {
        g_autoptr(cJSON) printout = read_printout(reader, attempt, error);
        if (!printout)
            return false;
        printout_hide(printout, reader->secrets);
        missing += json_true(printout, "missing");
        if (common_args.json)
            cJSON_AddItemToArray(steps, describe_step(attempt, printout));
        else
            print_step(attempt, printout);
    }
    if (common_args.json)
        print_json(document);
    if (missing > 0)
        return fail(error, ERROR_REFUSED, "the output of %u step%s is missing", missing, plural(missing));
    return true;
}

static bool logs(Cli *cli, GError **error)
{
    g_autoptr(History) history = cli_history(cli, false, error);
    if (!history)
        return false;
    history->writable = true; // only for what is fetched
    if (!cli_fetch_records(cli, history, args.id ? 0 : MOST_RECORDS_FETCHED, args.id, error))
        return false;
    const char *typed = cli_operand(cli, 0);
    g_autofree char *id = args.id ? g_strdup(args.id) : find_latest(cli, history, typed, error);
    g_autoptr(Invocation) checked = id ? cli_load_invocation(cli, history, id, error) : NULL;
    g_autoptr(Invocation) invocation = checked ? history_load(history, id, READ_ALL, error) : NULL;
    if (!invocation)
        return false;
    g_autoptr(GPtrArray) attempts = choose_attempts(invocation, typed);
    if (attempts->len == 0)
        return explain_no_step(invocation, typed, error);

    Context context = {cli_loop(cli), cli->user, cli->settings};
    RunOptions run_options = {.profile = common_args.profile};
    g_autoptr(Api) api = NULL;
    if (!invocation_connect(&(Pickup){&context, &run_options, history}, invocation, &api, error))
        return false;
    g_autoptr(GPtrArray) secrets = secrets_known(cli->settings, common_args.profile);
    LogReader reader = {invocation, secrets, api};
    bool ok = show_steps(&reader, attempts, error);
    cJSON_Delete(reader.run);
    return ok;
}

const Command logs_command = {
    "logs",
    "show what a step printed, cell by cell, with each cell's time",
    "[STEP]",
    {options},
    "databricks-run logs silver/orders\n"
    "databricks-run logs --id 20270131-093000-250a1f\n",
    logs,
};
