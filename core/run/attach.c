#include "run/attach.h"

#include "base/each.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "history/opslog.h"
#include "run/dispatch.h"
#include "run/preparation.h"

#include <unistd.h>

// How often one command looks at what another has written.
#define GLANCE_EVERY (SECOND / 5)
// How long a live command is given to cancel its own runs.
#define OWNER_PATIENCE clock_from_wall(15 * SECOND)

struct CancelWatch {
    Loop *loop;
    char *path;
    bool fired;
};

static void look_for_request(void *self)
{
    CancelWatch *watch = self;
    if (!watch->fired && (watch->fired = access(watch->path, F_OK) == 0))
        loop_interrupt(watch->loop);
}

CancelWatch *cancel_watch_new(Loop *loop, const History *history, const char *id)
{
    CancelWatch *watch = g_new(CancelWatch, 1);
    *watch = (CancelWatch){loop, history_cancel_path(history, id)};
    loop_add_pump(loop, look_for_request, watch);
    return watch;
}

bool cancel_watch_fired(const CancelWatch *watch)
{
    return watch && watch->fired;
}

void cancel_watch_free(CancelWatch *watch)
{
    loop_remove_pump(watch->loop, watch);
    g_free(watch->path);
    g_free(watch);
}

char *recovery_find(History *history, const char *id, GError **error)
{
    if (id)
        return g_strdup(id);
    if (!history_lock(history, error))
        return NULL;
    history_unlock(history);
    if (history->damage) {
        g_propagate_error(error, g_steal_pointer(&history->damage));
        return NULL;
    }
    id = index_latest(history->index);
    return id ? g_strdup(id) : fail_null(error, ERROR_USAGE, "nothing has been run in this project yet");
}

// Shows what a live command is doing, until it has ended or the deadline has passed.
static bool shadow(const Context *context, Journal *journal, Millis deadline, GError **error)
{
    g_autoptr(Invocation) seen = invocation_new();
    g_autoptr(GHashTable) announced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    while (journal_is_live(journal) && clock_now() < deadline) {
        if (!journal_read(journal, seen, error))
            return false;
        FOR_EACH (const Task, task, seen->tasks)
            if (task->status == STATUS_SUBMITTED && task->url && g_hash_table_add(announced, g_strdup(task->url)))
                context->observe(context->observer, EVENT_STARTED, seen, task);
        context->observe(context->observer, EVENT_TICK, seen, NULL);
        if (!loop_sleep(context->loop, GLANCE_EVERY, error))
            return false;
    }
    return true;
}

// Waits for the invocation's own command to end, and takes its journal over.
static Journal *take_over(const Context *context, History *history, const char *id, Millis deadline,
                          Invocation *invocation, GError **error)
{
    g_autoptr(Journal) watched = history_open(history, id, error);
    while (watched && shadow(context, watched, deadline, error) && history_lock(history, error)) {
        bool taken_again = journal_is_live(watched) && clock_now() < deadline;
        Journal *journal = taken_again ? NULL : history_take(history, id, invocation, error);
        history_unlock(history);
        if (!taken_again)
            return journal;
        g_clear_pointer(&watched, journal_free);
        watched = history_open(history, id, error);
    }
    return NULL;
}

static bool follow_open_runs(const Context *context, const RunOptions *options, Journal *journal,
                             Invocation *invocation, RunnerMode mode, GError **error)
{
    if (!invocation_count(invocation, status_is_open))
        return true;
    g_autoptr(Engine) engine = engine_new(context, options, error);
    if (!engine)
        return false;
    if (!streq(engine->place, invocation->place))
        return fail(error, ERROR_USAGE, "invocation %s ran on %s, but its environment now points to %s", invocation->id,
                    invocation->place, engine->place);
    return runner_run(context, engine, invocation, journal, &(RunnerOptions){mode, .keep_going = true}, error);
}

// Ends an invocation that its own command left unfinished, with its line in ops.log.
static void finish(const Context *context, const RunOptions *options, Journal *journal, Invocation *invocation)
{
    g_autoptr(GError) verdict = NULL, cause = NULL;
    invocation_verdict(invocation, &verdict);
    invocation_end(invocation, verdict);
    invocation->duration = 1;
    FOR_EACH (const Task, task, invocation->tasks)
        if (task->finished_at)
            invocation->duration =
                MAX(invocation->duration, task->submitted_at + task->duration - invocation->started_at);
    if (!journal_write_end(journal, invocation, &cause))
        user_tell(context->user, TONE_WARNING, "%s", cause->message);
    g_autofree char *summary = invocation_summary(invocation);
    opslog_append(context->settings, context->user, options->role, "RUN", summary, !verdict);
}

static bool recover(const Context *context, const RunOptions *options, Journal *journal, Invocation *invocation,
                    RunnerMode mode, GError **error)
{
    bool unfinished = invocation->status == STATUS_SUBMITTED || invocation_count(invocation, status_is_open);
    context->observe(context->observer, EVENT_PLANNED, invocation, NULL);
    if (!follow_open_runs(context, options, journal, invocation, mode, error))
        return false;
    if (unfinished)
        finish(context, options, journal, invocation);
    return true;
}

bool recovery_attach(const Context *context, const RunOptions *options, History *history, const char *id,
                     Invocation *invocation, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Journal) journal = take_over(context, history, id, NEVER, invocation, &cause);
    CancelWatch *watch = journal ? cancel_watch_new(context->loop, history, id) : NULL;
    bool ok = journal && recover(context, options, journal, invocation, RUNNER_ATTACH, &cause);
    if (cancel_watch_fired(watch)) {
        loop_acknowledge(context->loop);
        g_clear_error(&cause);
        ok = recover(context, options, journal, invocation, RUNNER_CANCEL, &cause);
    }
    g_clear_pointer(&watch, cancel_watch_free);
    if (error_is(cause, ERROR_INTERRUPTED))
        return fail(error, ERROR_INTERRUPTED, "detached from %s, which goes on", id);
    return ok ? invocation_verdict(invocation, error) : fail_with(error, &cause);
}

bool recovery_cancel(const Context *context, const RunOptions *options, History *history, const char *id,
                     Invocation *invocation, GError **error)
{
    // A live command must do the cancelling itself, or it would go on to its next notebook.
    g_autoptr(Journal) existing = history_open(history, id, error);
    g_autofree char *request = history_cancel_path(history, id);
    bool live = existing && journal_is_live(existing);
    if (!existing || (live && !file_replace(request, "", 0, 0600, error)))
        return false;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Journal) journal = take_over(context, history, id, clock_now() + OWNER_PATIENCE, invocation, &cause);
    if (error_is(cause, ERROR_CONFLICT))
        return fail(error, ERROR_UNKNOWN, "the command that is running %s does not respond: end it, and try again", id);
    if (journal && !live && !invocation_count(invocation, status_is_open))
        user_tell(context->user, TONE_NOTE, "Nothing of %s is running, so there is nothing to cancel.", id);
    if (journal)
        recover(context, options, journal, invocation, RUNNER_CANCEL, &cause);
    g_autoptr(GError) open = NULL;
    if (invocation_count(invocation, status_is_open) && !invocation_verdict(invocation, &open))
        error_append(&cause, "%s", open->message);
    return cause ? fail_with(error, &cause) : !open || fail_with(error, &open);
}
