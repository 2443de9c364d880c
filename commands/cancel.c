// cancel: stop an invocation and its runs, or all that are under way.
#include "base/each.h"
#include "cli/records.h"
#include "history/describe.h"
#include "history/workspace_record.h"
#include "report/document.h"
#include "report/report.h"
#include "run/attach.h"
#include "run/cancel_request.h"
#include "run/earlier/candidates.h"
#include "settings/known_secrets.h"

static struct {
    bool all;
} args;

static const Option options[] = {
    {"all", 0, NULL, "stop every invocation that is under way", .flag = &args.all},
    {.shared = &role_option},
    {0},
};

// With `unreported`, the Invocation is added to those instead of being reported.
static bool cancel_one(Cli *cli, const Pickup *pickup, const char *id, GPtrArray *unreported, GError **error)
{
    g_auto(Report) report = {cli, .jobs = 1};
    Context context = *pickup->context;
    if (!unreported) {
        context.observe = report_observe;
        context.observer = &report;
    }
    g_autoptr(Invocation) invocation = invocation_new();
    bool ok = invocation_cancel(&(Pickup){&context, pickup->options, pickup->history}, id, invocation, error);
    if (report.begun)
        report_end(&report, invocation);
    if (unreported && invocation->id)
        g_ptr_array_add(unreported, g_steal_pointer(&invocation));
    return ok;
}

static void print_documents(const GPtrArray *invocations)
{
    DocumentList documents = {0};
    FOR_EACH (const Invocation, invocation, invocations) {
        g_autoptr(cJSON) head = invocation_describe_head(invocation);
        document_list_print(&documents, head, invocation);
    }
    document_list_end(&documents);
}

// One that can't be stopped does not keep the others going.
static bool cancel_each(Cli *cli, const Pickup *pickup, const GPtrArray *invocations, GError **error)
{
    // All are told to stop first, and then stop side by side while we wait for each in turn.
    g_autoptr(GArray) requests = g_array_new(false, false, sizeof(Fd));
    g_array_set_clear_func(requests, (GDestroyNotify)fd_close);
    FOR_EACH (const Invocation, invocation, invocations) {
        Fd request = cancel_request_make(pickup->history, invocation->id);
        g_array_append_val(requests, request);
    }
    FOR_EACH (const Invocation, invocation, invocations)
        if (invocations->len > 1)
            invocation_send_cancels(pickup, invocation->id);
    // The documents come last, because printing them waits for the reader.
    g_autoptr(GPtrArray) unreported = g_ptr_array_new_with_free_func((GDestroyNotify)invocation_free);
    g_autoptr(GError) failure = NULL;
    FOR_EACH (const Invocation, invocation, invocations) {
        g_autoptr(GError) cause = NULL;
        if (cancel_one(cli, pickup, invocation->id, common_args.json ? unreported : NULL, &cause))
            continue;
        if (failure)
            error_append(&failure, "%s", cause->message);
        else
            failure = g_steal_pointer(&cause);
    }
    if (common_args.json)
        print_documents(unreported);
    return !failure || fail_with(error, &failure);
}

static bool cancel_under_way(Cli *cli, const Pickup *pickup, GError **error)
{
    const char *env = settings_env(cli->settings);
    g_autoptr(GPtrArray) under_way = invocations_under_way(pickup, env, error);
    if (!under_way)
        return false;
    if (!args.all && under_way->len > 1 && !invocations_drop_ended(pickup, under_way, error))
        return false;
    if (under_way->len == 0)
        user_tell(cli->user, TONE_NOTE, "Nothing is running%s%s, so there is nothing to cancel.", env ? " in " : "",
                  env ? env : "");
    if (args.all)
        return cancel_each(cli, pickup, under_way, error);
    if (under_way->len == 1)
        return cancel_one(cli, pickup, ((const Invocation *)under_way->pdata[0])->id, NULL, error);
    if (under_way->len == 0) {
        g_autoptr(cJSON) nothing = cJSON_CreateObject();
        if (common_args.json)
            print_json(nothing);
        return true;
    }
    g_autoptr(GPtrArray) secrets = secrets_known(cli->settings, common_args.profile);
    g_autofree char *lines = candidates_describe(under_way, "cancel", secrets);
    return fail(error, ERROR_USAGE, "several invocations are under way. Choose one, or pass --all:\n%s", lines);
}

static bool cancel(Cli *cli, GError **error)
{
    const char *id = cli_operand(cli, 0);
    if (id && args.all)
        return fail(error, ERROR_USAGE, "give only one of an id and --all");
    g_autoptr(History) history = cli_history(cli, true, error);
    if (!history || !cli_fetch_records(cli, history, RECORDS_FETCHED, id, error))
        return false;
    Context context = {cli_loop(cli), cli->user, cli->settings};
    RunOptions run_options = {.profile = common_args.profile, .role = common_args.role};
    Pickup pickup = {&context, &run_options, history};
    if (!id)
        return cancel_under_way(cli, &pickup, error);
    g_autoptr(Invocation) recorded = cli_load_invocation(cli, history, id, error);
    return recorded && cancel_one(cli, &pickup, id, NULL, error);
}

const Command cancel_command = {
    "cancel",
    "stop an invocation and its runs",
    "[ID]",
    {options},
    "# the one that is under way\n"
    "databricks-run cancel\n"
    "databricks-run cancel 20270131-093000-250a1f\n"
    "databricks-run cancel --all\n",
    cancel,
};
