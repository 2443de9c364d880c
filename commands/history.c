// history: past invocations, and the runs of one.
#include "base/each.h"
#include "base/text.h"
#include "cli/records.h"
#include "deploy/origin.h"
#include "history/describe.h"
#include "report/document.h"
#include "report/table.h"
#include "report/texts.h"
#include "settings/known_secrets.h"

static struct {
    gint64 limit;
} args = {.limit = 20};

static const Option options[] = {
    {"limit", 0, "N", "list the latest N (default: 20)", .number = &args.limit, .least = 1, .most = G_MAXINT},
    {0},
};

static const char *outcome(const Invocation *invocation)
{
    bool is_running = invocation->status == STATUS_SUBMITTED && !invocation->has_ended;
    return is_running ? "running" : status_name(invocation->status);
}

static cJSON *describe_head(const Invocation *invocation, const GPtrArray *secrets)
{
    cJSON *document = invocation_describe_head(invocation);
    if (invocation->parameters->child)
        json_set(document, "parameters", invocation_shown_parameters(invocation, secrets));
    return document;
}

static void print_attempts(const Invocation *invocation)
{
    g_autoptr(Table) table = table_new(5);
    table_add(table, (const char *[]){"NOTEBOOK", "STATUS", "DURATION", "RUN", "ERROR"});
    FOR_EACH (const Attempt, attempt, invocation->attempts) {
        const Outcome *seen = &attempt->outcome;
        bool has_duration = seen->started_at && !status_is_open(seen->status);
        g_autofree char *duration = has_duration ? format_duration(seen->duration) : NULL;
        g_autofree char *run = attempt->run_id ? g_strdup_printf("%" G_GINT64_FORMAT, attempt->run_id) : NULL;
        g_autofree char *headline = attempt_headline(attempt);
        table_add(table, (const char *[]){attempt->step->id, status_name(seen->status), duration, run, headline});
    }
}

static bool show_one(const History *history, const char *id, const GPtrArray *secrets, GError **error)
{
    g_autoptr(Invocation) invocation = history_load(history, id, READ_ALL, error);
    if (!invocation)
        return false;
    if (common_args.json) {
        g_autoptr(cJSON) head = describe_head(invocation, secrets);
        print_invocation_document(head, invocation);
        return true;
    }
    g_autofree char *started = format_time(invocation->started_at, false), *summary = invocation_summary(invocation);
    print("Env:     %s\nStarted: %s\n", invocation->env ? invocation->env : "", started);
    g_autoptr(cJSON) parameters = invocation_shown_parameters(invocation, secrets);
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, parameters)
        print("Param:   %s=%s\n", parameter->string, parameter->valuestring);
    g_autofree char *origin = invocation->deployed ? origin_describe(invocation->deployed) : NULL;
    if (origin)
        print("Code:    deployed %s\n", origin);
    print("Status:  %s, %s\n", outcome(invocation), summary);
    if (invocation->error)
        print("Error:   %s\n", invocation->error);
    print("\n");
    print_attempts(invocation);
    return true;
}

static void add_row(Table *table, const Invocation *invocation, const GPtrArray *secrets)
{
    g_autofree char *started = format_time(invocation->started_at, false), *summary = invocation_summary(invocation);
    g_autofree char *duration = invocation->duration ? format_duration(invocation->duration) : NULL;
    g_autofree char *parameters = invocation_parameters_line(invocation, secrets);
    table_add(table, (const char *[]){invocation->id, started, invocation->env, outcome(invocation), duration, summary,
                                      parameters});
}

static void list_latest(const Cli *cli, const History *history, const GPtrArray *secrets)
{
    const char *env = settings_env(cli->settings);
    g_autoptr(GPtrArray) ids = history_ids(history);
    DocumentList documents = {0};
    g_autoptr(Table) table = common_args.json ? NULL : table_new(7);
    if (table)
        table_add(table, (const char *[]){"ID", "STARTED", "ENV", "STATUS", "DURATION", "WHAT", "PARAMETERS"});
    gint64 listed = 0;
    for (guint i = ids->len; listed < args.limit && i-- > 0;) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(Invocation) invocation = history_load(history, ids->pdata[i], table ? READ_STATES : READ_ALL, &cause);
        if (cause && !error_is(cause, ERROR_USAGE))
            user_tell(cli->user, TONE_WARNING, "%s", cause->message);
        if (!invocation || (env && !streq(env, invocation->env)))
            continue;
        listed++;
        if (table) {
            add_row(table, invocation, secrets);
        } else {
            g_autoptr(cJSON) head = describe_head(invocation, secrets);
            document_list_print(&documents, head, invocation);
        }
    }
    if (!table)
        document_list_end(&documents);
}

static bool history(Cli *cli, GError **error)
{
    g_autoptr(History) past = cli_history(cli, false, error);
    if (!past)
        return false;
    const char *id = cli_operand(cli, 0);
    past->writable = true; // only for what is fetched
    if (!cli_fetch_records(cli, past, id ? 0 : (guint)args.limit, id, error))
        return false;
    g_autoptr(GPtrArray) secrets = secrets_known(cli->settings, common_args.profile);
    if (id)
        return show_one(past, id, secrets, error);
    list_latest(cli, past, secrets);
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
