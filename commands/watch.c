// databricks-run watch: a line of JSON for each job run or pipeline update that starts or ends.
#include "watch/watch.h"
#include "api/resolve.h"
#include "base/each.h"
#include "base/text.h"
#include "cli/cli.h"

#include <string.h>

#define USER_VARIABLE "DATABRICKS_RUN_WEBHOOK_USER"
#define PASSWORD_VARIABLE "DATABRICKS_RUN_WEBHOOK_PASSWORD"

static const Option options[] = {
    {"job", 0, "JOB", "the job, by name, id or URL (default: all jobs)"},
    {"pipeline", 0, "PIPELINE", "watch this pipeline's updates instead"},
    {"events", 0, "NAME,...",
     "of runStarted, runSucceeded and runFailed, or of updateStarted, updateCompleted and updateFailed "
     "(default: the two endings)",
     true},
    {"state", 0, "FILE", "continue where the last watcher with this file stopped"},
    {"interval", 0, "SECONDS", "the time between polls (default: 30)"},
    {"once", 0, NULL, "poll once and exit, for cron"},
    {"test", 0, NULL, "report the most recent events and exit; the state is left alone"},
    {"raw", 0, NULL, "report the API's own objects, with `event` added"},
    {"exec", 0, "COMMAND", "run this shell command for each event, which is on its standard input"},
    {"post", 0, "URL", "POST each event to this URL"},
    {"timeout", 0, "SECONDS", "how long one delivery may take (default: 300 for --exec, 30 for --post)"},
    {"listen", 0, "[HOST:]PORT", "also take job webhooks, on 127.0.0.1 by default; needs $" PASSWORD_VARIABLE},
    {0},
};

// What the Watch borrows.
typedef struct {
    Watch watch;
    cJSON *subject; // the job or pipeline; NULL for all jobs
    GStrv environment;
} WatchSetup;

static void watch_setup_clear(WatchSetup *setup)
{
    for (Outlet outlet = 0; outlet < OUTLETS; outlet++)
        if (setup->watch.couriers[outlet])
            setup->watch.couriers[outlet]->free(setup->watch.couriers[outlet]);
    g_clear_pointer(&setup->watch.webhooks, webhooks_free);
    g_clear_pointer(&setup->watch.state, state_free);
    cJSON_Delete(setup->subject);
    g_strfreev(setup->environment);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WatchSetup, watch_setup_clear)

static bool print_event(const char *line, GError **error)
{
    g_autofree char *whole = g_strconcat(line, "\n", NULL);
    print_data(whole, strlen(whole));
    return terminal_flush(error);
}

static bool check_combination(const Cli *cli, GError **error)
{
    static const char *const clashes[][3] = {
        {"job", "pipeline", "run one watcher for each"},
        {"listen", "pipeline", "Databricks sends webhooks for jobs only"},
        {"listen", "once", "a listener has to keep running"},
        {"listen", "test", "a listener has to keep running"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(clashes); i++)
        if (cli_flag(cli, clashes[i][0]) && cli_flag(cli, clashes[i][1]))
            return fail(error, ERROR_USAGE, "--%s cannot be used with --%s: %s", clashes[i][0], clashes[i][1],
                        clashes[i][2]);
    return true;
}

static bool want_event(Source *source, const char *name, GError **error)
{
    const char *const *names = source->type->event_names;
    for (EventKind kind = 0; kind < EVENT_KINDS; kind++) {
        if (g_ascii_strcasecmp(name, names[kind]) == 0) {
            source->wanted[kind] = true;
            return true;
        }
    }
    return fail(error, ERROR_USAGE, "--events takes %s, %s and %s here, not '%s'", names[0], names[1], names[2], name);
}

static bool choose_events(const Cli *cli, Source *source, GError **error)
{
    source->wanted[EVENT_SUCCEEDED] = source->wanted[EVENT_FAILED] = !cli_flag(cli, "events");
    FOR_EACH (const char, list, cli_values(cli, "events")) {
        g_auto(GStrv) names = g_strsplit(list, ",", -1);
        for (char **name = names; *name; name++)
            if (!want_event(source, g_strstrip(*name), error))
                return false;
    }
    return true;
}

static bool read_period(const Cli *cli, const char *name, Millis usual, Millis *period, GError **error)
{
    *period = usual;
    return cli_duration(cli, name, period, error) &&
           (*period > 0 || fail(error, ERROR_USAGE, "--%s must be at least 1 second", name));
}

static bool make_couriers(Cli *cli, WatchSetup *setup, GError **error)
{
    Courier **couriers = setup->watch.couriers;
    const char *command = cli_value(cli, "exec"), *url = cli_value(cli, "post");
    Millis exec_timeout, post_timeout;
    if (!read_period(cli, "timeout", 5 * MINUTE, &exec_timeout, error) ||
        !read_period(cli, "timeout", 30 * SECOND, &post_timeout, error))
        return false;
    if (command) {
        setup->environment = g_environ_unsetenv(credentials_child_environment(cli->settings), PASSWORD_VARIABLE);
        couriers[OUTLET_EXEC] = exec_courier_new(cli->loop, command, setup->environment, exec_timeout);
    }
    return !url || (couriers[OUTLET_POST] = post_courier_new(cli->loop, cli->user, url, post_timeout, error));
}

static bool start_listening(Cli *cli, Watch *watch, GError **error)
{
    const char *user = g_getenv(USER_VARIABLE);
    ListenerOptions listen = {cli_value(cli, "listen"), user && *user ? user : "databricks",
                              g_getenv(PASSWORD_VARIABLE)};
    if (!listen.address)
        return true;
    if (!listen.password || !*listen.password)
        return fail(error, ERROR_USAGE,
                    "--listen needs a password. Set " PASSWORD_VARIABLE ", and give the notification destination "
                    "that password with the user name '%s' (or set " USER_VARIABLE ").",
                    listen.user);
    watch->webhooks = webhooks_new(cli->loop, &listen, error);
    if (watch->webhooks)
        user_tell(cli->user, TONE_NOTE, "Listening for webhooks on %s", webhooks_url(watch->webhooks));
    return watch->webhooks != NULL;
}

// A watcher that is restarted waits out an outage, as it would have if it had gone on.
static cJSON *resolve_patiently(Cli *cli, const Watch *watch, Kind kind, const char *text, GError **error)
{
    const char *path = cli_value(cli, "state");
    bool restarted = watch->mode == WATCH_FOR_EVER && path && g_file_test(path, G_FILE_TEST_EXISTS);
    for (bool first = true;; first = false) {
        g_autoptr(GError) cause = NULL;
        cJSON *subject = resolve(cli->api, kind, text, &cause);
        if (subject)
            return subject;
        if (!restarted || !error_is(cause, ERROR_UNREACHABLE))
            return fail_null(error, cause->code, "%s", cause->message);
        if (first)
            user_tell(cli->user, TONE_WARNING, "%s; waiting for the workspace to come back", cause->message);
        if (!loop_sleep(cli->loop, MIN(watch->interval, MINUTE), error))
            return NULL;
    }
}

static bool find_subject(Cli *cli, WatchSetup *setup, GError **error)
{
    const char *job = cli_value(cli, "job"), *pipeline = cli_value(cli, "pipeline");
    if (!job && !pipeline)
        return true;
    setup->subject = resolve_patiently(cli, &setup->watch, job ? KIND_JOB : KIND_PIPELINE, job ? job : pipeline, error);
    setup->watch.source.id = json_text_or(setup->subject, job ? "job_id" : "pipeline_id", job ? job : pipeline);
    setup->watch.source.name = json_text(setup->subject, "name");
    return setup->subject != NULL;
}

static bool open_state(Cli *cli, Watch *watch, GError **error)
{
    const char *path = watch->mode == WATCH_SAMPLE ? NULL : cli_value(cli, "state");
    if (!path && watch->mode == WATCH_ONCE)
        user_tell(cli->user, TONE_WARNING,
                  "--once reports what is new since the last poll, which it knows only from --state FILE. "
                  "For recent events, use --test.");
    const char *noun = cli_flag(cli, "job") ? "job " : "pipeline ";
    g_autofree char *subject = watch->source.id ? g_strconcat(noun, watch->source.id, NULL) : g_strdup("all jobs");
    g_autofree char *host = page_url(cli->api, "%s", "");
    watch->state = state_open(path, host, subject, error);
    return watch->state != NULL;
}

static bool run(Cli *cli, GError **error)
{
    bool of_pipeline = cli_flag(cli, "pipeline");
    g_auto(WatchSetup) setup = {0};
    Watch *watch = &setup.watch;
    watch->source = (Source){of_pipeline ? &pipeline_update_source : &job_run_source, .raw = cli_flag(cli, "raw")};
    watch->mode = cli_flag(cli, "test") ? WATCH_SAMPLE : cli_flag(cli, "once") ? WATCH_ONCE : WATCH_FOR_EVER;
    watch->print = print_event;
    if (!check_combination(cli, error) || !choose_events(cli, &watch->source, error) ||
        !read_period(cli, "interval", 30 * SECOND, &watch->interval, error) || !cli_api(cli, error))
        return false;
    watch->source.api = cli->api;
    if (make_couriers(cli, &setup, error) && start_listening(cli, watch, error) && find_subject(cli, &setup, error) &&
        open_state(cli, watch, error) && watch_run(watch, error))
        return true;
    if (error_is(*error, ERROR_DENIED))
        error_append(error,
                     "If the credential is valid, its user or service principal needs Can View (CAN_VIEW) on %s.",
                     of_pipeline            ? "the pipeline"
                     : cli_flag(cli, "job") ? "the job"
                                            : "the jobs to watch");
    return false;
}

const Command watch_command = {
    .name = "watch",
    .summary = "print a line of JSON for each job run or pipeline update that starts or ends",
    .options = {options},
    .examples = "databricks-run watch --job nightly\n"
                "# From cron: hand every new failure to a script\n"
                "databricks-run watch --once --state watch.json --events runFailed --exec ./alert.sh\n"
                "# See what a receiver would get\n"
                "databricks-run watch --pipeline orders --test --post https://n8n.example.com/webhook/orders",
    .run = run,
};
