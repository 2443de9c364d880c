// history: past invocations, and the runs of one.
#include "base/each.h"
#include "base/text.h"
#include "report/report.h"
#include "report/table.h"

static struct {
    gint64 limit;
} args = {.limit = 20};

static const Option options[] = {
    {"limit", 0, "N", "list the latest N (default: 20)", .number = &args.limit, .least = 1, .most = G_MAXINT},
    {0},
};

static const char *outcome(const Invocation *invocation)
{
    return invocation->status == STATUS_SUBMITTED && !invocation->duration ? "running"
                                                                           : status_name(invocation->status);
}

static bool show_one(const History *history, const char *id, GError **error)
{
    g_autoptr(Invocation) invocation = history_load(history, id, error);
    if (!invocation)
        return false;
    if (common_args.json) {
        g_autoptr(cJSON) document = invocation_describe(invocation);
        print_json(document);
        return true;
    }
    g_autofree char *started = format_time(invocation->started_at, false), *summary = invocation_summary(invocation);
    print("Env:     %s\nStarted: %s\nStatus:  %s, %s\n", invocation->env ? invocation->env : "", started,
          outcome(invocation), summary);
    print("%s%s%s\n", invocation->error ? "Error:   " : "", invocation->error ? invocation->error : "",
          invocation->error ? "\n" : "");
    g_autoptr(Table) table = table_new(5);
    table_add(table, (const char *[]){"NOTEBOOK", "STATUS", "DURATION", "RUN", "ERROR"});
    FOR_EACH (const Task, task, invocation->tasks) {
        g_autofree char *duration = task->finished_at && task->started_at ? format_duration(task->duration) : NULL;
        g_autofree char *run = task->run_id ? g_strdup_printf("%" G_GINT64_FORMAT, task->run_id) : NULL;
        g_autofree char *headline = task_headline(task);
        table_add(table, (const char *[]){task->name, status_name(task->status), duration, run, headline});
    }
    return true;
}

static void add_row(Table *table, const Invocation *invocation)
{
    g_autofree char *started = format_time(invocation->started_at, false), *summary = invocation_summary(invocation);
    g_autofree char *duration = invocation->duration ? format_duration(invocation->duration) : NULL;
    table_add(table,
              (const char *[]){invocation->id, started, invocation->env, outcome(invocation), duration, summary});
}

static bool history(Cli *cli, GError **error)
{
    gint64 limit = args.limit;
    g_autoptr(History) past = cli_history(cli, false, error);
    if (!past)
        return false;
    if (cli_operand(cli, 0))
        return show_one(past, cli_operand(cli, 0), error);

    const char *env = settings_env(cli->settings);
    g_autoptr(GPtrArray) ids = history_ids(past);
    g_autoptr(cJSON) documents = cJSON_CreateArray();
    g_autoptr(Table) table = common_args.json ? NULL : table_new(6);
    if (table)
        table_add(table, (const char *[]){"ID", "STARTED", "ENV", "STATUS", "DURATION", "WHAT"});
    for (guint i = ids->len; limit > 0 && i-- > 0;) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(Invocation) invocation = history_load(past, ids->pdata[i], &cause);
        if (cause && !error_is(cause, ERROR_USAGE))
            user_tell(cli->user, TONE_WARNING, "%s", cause->message);
        if (!invocation || (env && !streq(env, invocation->env)))
            continue;
        limit--;
        if (table)
            add_row(table, invocation);
        else
            cJSON_AddItemToArray(documents, invocation_describe(invocation));
    }
    if (!table)
        print_json(documents);
    return true;
}

const Command history_command = {
    "history",
    "list past invocations, or show one with its durations and run ids",
    "[ID]",
    {options},
    "databricks-run history --env prod\n"
    "databricks-run history 20270131-093000-250a1f\n",
    history,
};
