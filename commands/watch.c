// databricks-run watch: a line of JSON for each job run or pipeline update that starts or ends.
#include "watch/watch.h"
#include "api/resolve.h"
#include "base/each.h"
#include "base/text.h"
#include "cli/cli.h"

#include <string.h>

#define DEFAULT_EXEC_TIMEOUT (5 * MINUTE)
#define DEFAULT_POST_TIMEOUT (30 * SECOND)
#define USER_VARIABLE "DATABRICKS_RUN_WEBHOOK_USER"
#define PASSWORD_VARIABLE "DATABRICKS_RUN_WEBHOOK_PASSWORD"

static struct {
    const char *job, *pipeline, *state, *exec, *post, *listen;
    GPtrArray *events;
    Millis interval, timeout;
    bool once, test, raw;
} args = {.interval = 30 * SECOND};

static const Option options[] = {
    {"job", 0, "JOB", "the job, by name, id or URL (default: all jobs)", .text = &args.job},
    {"pipeline", 0, "PIPELINE", "watch this pipeline's updates instead", .text = &args.pipeline},
    {"events", 0, "NAME,...",
     "of runStarted, runSucceeded and runFailed, or of updateStarted, updateCompleted and updateFailed "
     "(default: the two endings)",
     .list = &args.events},
    {"state", 0, "FILE", "continue where the last watcher with this file stopped", .text = &args.state},
    {"interval", 0, "SECONDS", "the time between polls (default: 30)", .duration = &args.interval},
    {"once", 0, NULL, "poll once and exit, for cron", .flag = &args.once},
    {"test", 0, NULL, "report the most recent events and exit; the state is left alone", .flag = &args.test},
    {"raw", 0, NULL, "report the API's own objects, with `event` added", .flag = &args.raw},
    {"exec", 0, "COMMAND", "run this shell command for each event, which is on its standard input", .text = &args.exec},
    {"post", 0, "URL", "POST each event to this URL", .text = &args.post},
    {"timeout", 0, "SECONDS", "how long one delivery may take (default: 300 for --exec, 30 for --post)",
     .duration = &args.timeout},
    {"listen", 0, "[HOST:]PORT", "also take job webhooks, on 127.0.0.1 by default; needs $" PASSWORD_VARIABLE,
     .text = &args.listen},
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
        if (setup->watch.senders[outlet])
            setup->watch.senders[outlet]->free(setup->watch.senders[outlet]);
    g_clear_pointer(&setup->watch.webhooks, webhooks_free);
    g_clear_pointer(&setup->watch.state, state_free);
    cJSON_Delete(setup->subject);
    g_strfreev(setup->environment);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WatchSetup, watch_setup_clear)

// The Watch gives print_event() no context.
static Loop *watch_loop;

// An event counts as delivered only once it is written. Meanwhile the loop turns, so webhooks are still answered.
static bool print_event(const char *line, GError **error)
{
    g_autofree char *whole = g_strconcat(line, "\n", NULL);
    print_data(whole, strlen(whole));
    return streams_drain(STREAM_OUT, watch_loop, error);
}

static bool check_options(const Cli *cli, GError **error)
{
    if (args.job && args.pipeline)
        return fail(error, ERROR_USAGE, "--job cannot be used with --pipeline: run one watcher for each");
    if (args.listen && args.pipeline)
        return fail(error, ERROR_USAGE,
                    "--listen cannot be used with --pipeline: Databricks sends webhooks for jobs only");
    if (args.listen && (args.once || args.test))
        return fail(error, ERROR_USAGE, "--listen cannot be used with --%s: a listener has to keep running",
                    args.once ? "once" : "test");
    if (args.interval == 0)
        return fail(error, ERROR_USAGE, "--interval must be at least 1 second");
    if (cli_given(cli, &args.timeout) && args.timeout == 0)
        return fail(error, ERROR_USAGE, "--timeout must be at least 1 second");
    return true;
}

static bool want_event(WatchSource *source, const char *name, GError **error)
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

static bool choose_events(WatchSource *source, GError **error)
{
    source->wanted[EVENT_SUCCEEDED] = source->wanted[EVENT_FAILED] = args.events->len == 0;
    FOR_EACH (const char, list, args.events) {
        g_auto(GStrv) names = g_strsplit(list, ",", -1);
        for (char **name = names; *name; name++)
            if (!want_event(source, g_strstrip(*name), error))
                return false;
    }
    return true;
}

static bool make_senders(Cli *cli, WatchSetup *setup, GError **error)
{
    Sender **senders = setup->watch.senders;
    const char *command = args.exec, *url = args.post;
    Millis exec_timeout = args.timeout ? args.timeout : DEFAULT_EXEC_TIMEOUT;
    Millis post_timeout = args.timeout ? args.timeout : DEFAULT_POST_TIMEOUT;
    if (command) {
        setup->environment = g_environ_unsetenv(credentials_child_environment(cli->settings), PASSWORD_VARIABLE);
        senders[OUTLET_EXEC] = exec_sender_new(cli->loop, command, setup->environment, exec_timeout);
    }
    if (!url)
        return true;
    senders[OUTLET_POST] = post_sender_new(cli->loop, cli->user, url, post_timeout, error);
    return senders[OUTLET_POST] != NULL;
}

static bool start_listening(Cli *cli, Watch *watch, GError **error)
{
    const char *user = g_getenv(USER_VARIABLE);
    ListenerOptions listen = {args.listen, user && *user ? user : "databricks", g_getenv(PASSWORD_VARIABLE)};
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
    const char *path = args.state;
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
    const char *job = args.job, *pipeline = args.pipeline;
    if (!job && !pipeline)
        return true;
    const char *typed = job ? job : pipeline;
    setup->subject = resolve_patiently(cli, &setup->watch, job ? KIND_JOB : KIND_PIPELINE, typed, error);
    setup->watch.source.id = json_text_or(setup->subject, job ? "job_id" : "pipeline_id", typed);
    setup->watch.source.name = json_text(setup->subject, "name");
    return setup->subject != NULL;
}

static bool open_state(Cli *cli, Watch *watch, GError **error)
{
    const char *path = watch->mode == WATCH_SAMPLE ? NULL : args.state;
    if (!path && watch->mode == WATCH_ONCE)
        user_tell(cli->user, TONE_WARNING,
                  "--once reports what is new since the last poll, which it knows only from --state FILE. "
                  "For recent events, use --test.");
    const char *noun = args.job ? "job " : "pipeline ";
    g_autofree char *subject = watch->source.id ? g_strconcat(noun, watch->source.id, NULL) : g_strdup("all jobs");
    g_autofree char *host = page_url(cli->api, "%s", "");
    watch->state = state_open(path, host, subject, error);
    return watch->state != NULL;
}

static WatchMode chosen_mode(void)
{
    if (args.test)
        return WATCH_SAMPLE;
    return args.once ? WATCH_ONCE : WATCH_FOR_EVER;
}

static const char *what_is_watched(void)
{
    if (args.pipeline)
        return "the pipeline";
    return args.job ? "the job" : "the jobs to watch";
}

static bool set_up_and_watch(Cli *cli, WatchSetup *setup, GError **error)
{
    if (!make_senders(cli, setup, error))
        return false;
    if (!start_listening(cli, &setup->watch, error))
        return false;
    if (!find_subject(cli, setup, error))
        return false;
    if (!open_state(cli, &setup->watch, error))
        return false;
    return watch_run(&setup->watch, error);
}

static bool run(Cli *cli, GError **error)
{
    bool of_pipeline = args.pipeline;
    g_auto(WatchSetup) setup = {0};
    Watch *watch = &setup.watch;
    watch->source = (WatchSource){of_pipeline ? &pipeline_update_source : &job_run_source, .raw = args.raw};
    watch->mode = chosen_mode();
    watch->interval = args.interval;
    watch->print = print_event;
    if (!check_options(cli, error) || !choose_events(&watch->source, error) || !cli_api(cli, error))
        return false;
    watch->source.api = cli->api;
    watch_loop = cli->loop;
    if (set_up_and_watch(cli, &setup, error))
        return true;
    if (error_is(*error, ERROR_DENIED))
        error_append(error,
                     "If the credential is valid, its user or service principal needs Can View (CAN_VIEW) on %s.",
                     what_is_watched());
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
