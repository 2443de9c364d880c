#include "run/attach.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "run/cancel_request.h"
#include "run/dispatch/following.h"
#include "run/earlier/recall.h"
#include "run/sharing/elsewhere.h"
#include "run/verdict.h"

// How often one command looks at what another has written.
#define GLANCE_EVERY (SECOND / 5)
// How long a live command may go without writing anything, once it has been asked to cancel.
#define OWNER_PATIENCE clock_from_wall(15 * SECOND)

// An invocation that this command has taken over, in its own environment.
typedef struct {
    Execution execution;
    Context context;
    RunOptions options;
    Settings *settings;
    char *profile;
    Bundle *bundle; // NULL unless it ran a declared job
} Takeover;

static void takeover_clear(Takeover *takeover)
{
    g_clear_pointer(&takeover->execution.engine, engine_free);
    g_clear_pointer(&takeover->execution.journal, journal_free);
    g_clear_error(&takeover->execution.problem);
    g_clear_pointer(&takeover->settings, settings_free);
    g_clear_pointer(&takeover->bundle, bundle_free);
    g_free(takeover->profile);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Takeover, takeover_clear)

// `announced` is the set of the runs' URLs that have been shown.
static void show_progress(const Context *context, Invocation *seen, GHashTable *announced)
{
    Execution shown = {context, seen};
    FOR_EACH (const Attempt, attempt, seen->attempts) {
        bool is_running = attempt->outcome.status == STATUS_SUBMITTED && attempt->url;
        if (is_running && g_hash_table_add(announced, g_strdup(attempt->url)))
            execution_emit(&shown, EVENT_STARTED, attempt);
    }
    execution_emit(&shown, EVENT_TICK, NULL);
}

// Shows what a live command is doing, until it has ended or has been silent for longer than `patience`.
static bool shadow(const Context *context, Journal *journal, Millis patience, GError **error)
{
    g_autoptr(Invocation) seen = invocation_new();
    g_autoptr(GHashTable) announced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Millis heard_at = clock_now();
    guint running = 0;
    while (journal_is_live(journal) && clock_now() - heard_at < patience) {
        if (!journal_read(journal, READ_STATES, seen, error))
            return false;
        if (invocation_count(seen, status_is_open) != running)
            heard_at = clock_now();
        running = invocation_count(seen, status_is_open);
        show_progress(context, seen, announced);
        if (!loop_sleep(context->loop, GLANCE_EVERY, error))
            return false;
    }
    return true;
}

// Waits for the invocation's own command to end, and takes its journal. ERROR_CONFLICT if the patience runs out.
static Journal *take_journal(const Pickup *pickup, const char *id, Millis patience, Invocation *invocation,
                             GError **error)
{
    for (;;) {
        g_autoptr(Journal) watched = history_open(pickup->history, id, error);
        if (!watched || !shadow(pickup->context, watched, patience, error) || !history_lock(pickup->history, error))
            return NULL;
        g_autoptr(GError) cause = NULL;
        Journal *journal = history_take(pickup->history, id, false, invocation, &cause);
        history_unlock(pickup->history);
        // Another command may have been quicker, and then that one is waited for in turn.
        if (error_is(cause, ERROR_CONFLICT) && patience == NEVER)
            continue;
        if (cause)
            g_propagate_error(error, g_steal_pointer(&cause));
        return journal;
    }
}

static bool open_project(Takeover *takeover, const Invocation *invocation, GError **error)
{
    if (takeover->settings)
        return true;
    // Only the host is needed of a bundle, so we can do without the variables that are not on record.
    g_autoptr(cJSON) variables = cJSON_CreateObject();
    const cJSON *variable;
    cJSON_ArrayForEach (variable, json_get(invocation->command, "variables"))
        if (cJSON_IsString(variable))
            cJSON_AddStringToObject(variables, variable->string, variable->valuestring);
    const char *project = takeover->execution.history->project;
    takeover->bundle = command_open_project(invocation, project, variables, &takeover->settings, error);
    if (takeover->settings)
        takeover->context.settings = takeover->settings;
    return takeover->settings != NULL;
}

static bool open_engine(Takeover *takeover, const Invocation *invocation, GError **error)
{
    Execution *execution = &takeover->execution;
    if (execution->engine)
        return true;
    takeover->profile = g_strdup(takeover->options.profile ? takeover->options.profile : invocation->profile);
    takeover->options.profile = takeover->profile;
    execution->engine = engine_new(&takeover->context, &takeover->options, error);
    return execution->engine && execution_check_host(invocation, execution->engine, error);
}

bool invocation_connect(const Pickup *pickup, const Invocation *invocation, Api **api, GError **error)
{
    if (invocation_is_local(invocation))
        return true;
    g_auto(Takeover) takeover = {
        .execution.history = pickup->history, .context = *pickup->context, .options = *pickup->options};
    takeover.context.api = NULL;
    if (!open_project(&takeover, invocation, error) || !open_engine(&takeover, invocation, error))
        return false;
    *api = api_ref(takeover.execution.engine->api);
    return true;
}

typedef struct {
    const Pickup *pickup;
    const char *id;
    GHashTable *announced;
} RemoteShadow;

static void glance_at_record(void *data)
{
    const RemoteShadow *remote = data;
    g_autoptr(Invocation) seen = history_load(remote->pickup->history, remote->id, READ_STATES, NULL);
    if (seen)
        show_progress(remote->pickup->context, seen, remote->announced);
}

static bool wait_for_other_machines(Takeover *takeover, const Pickup *pickup, const char *id, bool cancel,
                                    GError **error)
{
    g_autoptr(Journal) journal = history_open(pickup->history, id, NULL);
    g_autoptr(Invocation) known = history_load(pickup->history, id, READ_STATES, NULL);
    if (!known || !known->shared_folder || journal_is_live(journal))
        return true;
    if (!status_is_open(known->status) && !g_hash_table_contains(pickup->history->live_elsewhere, id))
        return true;
    if (!open_project(takeover, known, error) || !open_engine(takeover, known, error))
        return false;
    g_autoptr(GHashTable) announced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return elsewhere_wait(takeover->execution.engine->api, known, pickup->history, cancel, glance_at_record,
                          &(RemoteShadow){pickup, id, announced}, error);
}

// With no patience, it is ERROR_CONFLICT if any command is running it. With some, such a command is to cancel.
static bool take_over(Takeover *takeover, const Pickup *pickup, const char *id, Millis patience, Invocation *invocation,
                      GError **error)
{
    takeover->context = *pickup->context;
    takeover->options = *pickup->options;
    Execution *execution = &takeover->execution;
    *execution = (Execution){&takeover->context, invocation, .history = pickup->history};
    if (!patience && g_hash_table_contains(pickup->history->live_elsewhere, id))
        return fail(error, ERROR_CONFLICT, "a command on another machine is running it");
    if (patience && !wait_for_other_machines(takeover, pickup, id, patience != NEVER, error))
        return false;
    execution->journal = take_journal(pickup, id, patience, invocation, error);
    if (!execution->journal || !open_project(takeover, invocation, error))
        return false;
    if (invocation_count(invocation, status_is_open) > 0 || invocation_may_lack_runs(invocation))
        return open_engine(takeover, invocation, error) && elsewhere_add_unrecorded_runs(execution, error);
    // What has ended is told from the journal alone. The workspace could only add its output.
    Api **api = pickup->context->api;
    if (api && !*api)
        invocation_connect(pickup, invocation, api, NULL);
    return true;
}

// From the start of its first attempt to the end of its last, by the engine's clock.
static Millis time_spanned(const Invocation *invocation)
{
    Millis first = NEVER, last = 0;
    FOR_EACH (const Attempt, attempt, invocation->attempts) {
        if (!attempt->submission || !attempt->outcome.started_at)
            continue;
        first = MIN(first, attempt->outcome.started_at);
        last = MAX(last, attempt->outcome.started_at + attempt->outcome.duration);
    }
    return last > first ? last - first : 1;
}

// Ends an invocation that its own command left unfinished, with its line in ops.log.
static void finish(Takeover *takeover)
{
    Execution *execution = &takeover->execution;
    Invocation *invocation = execution->invocation;
    g_autoptr(GError) verdict = verdict_of(invocation, &(Circumstances){0});
    invocation_end(invocation, verdict_status(invocation, verdict), verdict ? verdict->message : NULL);
    invocation->duration = time_spanned(invocation);
    execution_record(execution, record_of_end(invocation));
    if (execution->problem)
        user_tell(execution->context->user, TONE_WARNING, "%s", execution->problem->message);
    execution_log(execution, takeover->options.role, !verdict);
}

static bool follow_to_the_end(Takeover *takeover, bool cancel, GError **error)
{
    Execution *execution = &takeover->execution;
    const Invocation *invocation = execution->invocation;
    bool is_unfinished = status_is_open(invocation->status) || invocation_count(invocation, status_is_open) > 0;
    execution_emit(execution, EVENT_PLANNED, NULL);
    if (!runs_follow(execution, cancel, error))
        return false;
    if (is_unfinished)
        finish(takeover);
    return true;
}

bool invocation_attach(const Pickup *pickup, const char *id, Invocation *invocation, GError **error)
{
    Loop *loop = pickup->context->loop;
    g_auto(Takeover) takeover = {0};
    g_autoptr(GError) cause = NULL;
    if (take_over(&takeover, pickup, id, NEVER, invocation, &cause)) {
        g_autoptr(CancelWatch) watch = cancel_watch_new(loop, pickup->history, id);
        if (!follow_to_the_end(&takeover, false, &cause) && cancel_watch_has_fired(watch)) {
            loop_acknowledge(loop);
            g_clear_error(&cause);
            follow_to_the_end(&takeover, true, &cause);
        }
    }
    if (error_is(cause, ERROR_INTERRUPTED))
        return fail(error, ERROR_INTERRUPTED, "detached from %s, which goes on", id);
    if (!cause)
        cause = verdict_of(invocation, &(Circumstances){0});
    return !cause || fail_with(error, &cause);
}

bool invocation_cancel(const Pickup *pickup, const char *id, Invocation *invocation, GError **error)
{
    g_autoptr(Journal) existing = history_open(pickup->history, id, error);
    if (!existing)
        return false;
    // A live command must do the cancelling itself, or it would go on to its next step.
    bool was_live = journal_is_live(existing) || g_hash_table_contains(pickup->history->live_elsewhere, id);
    g_auto(Fd) request G_GNUC_UNUSED = cancel_request_make(pickup->history, id);
    g_auto(Takeover) takeover = {0};
    g_autoptr(GError) cause = NULL;
    if (take_over(&takeover, pickup, id, OWNER_PATIENCE, invocation, &cause)) {
        if (!was_live && invocation_count(invocation, status_is_open) == 0)
            user_tell(pickup->context->user, TONE_NOTE, "Nothing of %s is running, so there is nothing to cancel.", id);
        follow_to_the_end(&takeover, true, &cause);
    }
    if (error_is(cause, ERROR_CONFLICT))
        return fail(error, ERROR_UNKNOWN, "the command that is running %s does not respond: end it, and try again", id);
    g_autofree char *open = verdict_describe_open(invocation);
    if (!cause)
        return !open || fail(error, ERROR_UNKNOWN, "%s", open);
    if (open)
        error_append(&cause, "%s", open);
    return fail_with(error, &cause);
}

void invocation_send_cancels(const Pickup *pickup, const char *id)
{
    g_autoptr(Invocation) invocation = invocation_new();
    g_auto(Takeover) takeover = {0};
    if (take_over(&takeover, pickup, id, 0, invocation, NULL))
        runs_send_cancels(&takeover.execution, NULL);
}

// Asks about the runs of an invocation that no command is running, and records the answer. In doubt they go on.
static bool may_still_be_running(const Pickup *pickup, const char *id)
{
    g_autoptr(Invocation) invocation = invocation_new();
    g_auto(Takeover) takeover = {0};
    if (!take_over(&takeover, pickup, id, 0, invocation, NULL) || !runs_look_up(&takeover.execution, NULL))
        return true;
    return invocation_count(invocation, status_is_open) > 0;
}

static int compare_newest_first(const void *a, const void *b)
{
    return g_strcmp0((*(Invocation *const *)b)->id, (*(Invocation *const *)a)->id);
}

GPtrArray *invocations_under_way(const Pickup *pickup, const char *env, GError **error)
{
    History *history = pickup->history;
    if (!history_lock(history, error))
        return NULL;
    history_unlock(history);
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) open = index_open_invocations(history->index, NULL);
    FOR_EACH (const char, id, open)
        g_hash_table_add(ids, g_strdup(id));
    FOR_EACH (const Invocation, live, history->live)
        g_hash_table_add(ids, g_strdup(live->id));
    g_autoptr(GList) elsewhere = g_hash_table_get_keys(history->live_elsewhere);
    for (const GList *id = elsewhere; id; id = id->next)
        g_hash_table_add(ids, g_strdup(id->data));

    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)invocation_free);
    g_autoptr(GList) all = g_hash_table_get_keys(ids);
    for (const GList *id = all; id; id = id->next) {
        g_autoptr(Invocation) invocation = history_load(history, id->data, READ_STATES, NULL);
        if (invocation && (!env || streq(env, invocation->env)))
            g_ptr_array_add(found, g_steal_pointer(&invocation));
    }
    g_ptr_array_sort(found, compare_newest_first);
    // A damaged journal may be the one that is meant.
    if (found->len == 0 && !history_check_undamaged(history, error))
        return NULL;
    return g_steal_pointer(&found);
}

bool invocations_drop_ended(const Pickup *pickup, GPtrArray *under_way, GError **error)
{
    for (guint i = under_way->len; i-- > 0;)
        if (!may_still_be_running(pickup, ((Invocation *)under_way->pdata[i])->id))
            g_ptr_array_remove_index(under_way, i);
    return !loop_interrupted(pickup->context->loop, error);
}
