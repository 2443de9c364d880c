#include "run/begin.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "run/command.h"
#include "run/earlier/candidates.h"
#include "run/sharing/elsewhere.h"
#include "settings/known_secrets.h"

static void open_history(Execution *execution, const RunOptions *options)
{
    const Context *context = execution->context;
    execution->history = history_new(settings_root(context->settings), context->user, !options->dry_run);
}

static void record_command(Execution *execution, const RunOptions *options, const GPtrArray *secrets)
{
    command_record(execution->invocation, options, execution->context->settings, execution->engine->host, secrets);
}

static bool refuse_secret_values(const Backfill *backfill, const GPtrArray *secrets, GError **error)
{
    if (backfill->key)
        FOR_EACH (const char, value, backfill->values)
            if (secrets_is_secret_parameter(secrets, backfill->key, value))
                return fail(error, ERROR_USAGE, "--each %s: " SECRET_IN_STEP_ID, backfill->key);
    return true;
}

bool begin_new(Execution *execution, const RunOptions *options, GError **error)
{
    const Settings *settings = execution->context->settings;
    bool has_parameters = options->backfill.key || cJSON_GetArraySize(options->overrides.parameters) > 0;
    g_autoptr(GPtrArray) secrets = has_parameters ? secrets_known(settings, options->profile) : g_ptr_array_new();
    if (!refuse_secret_values(&options->backfill, secrets, error))
        return false;
    record_command(execution, options, secrets);
    execution->invocation->deploy_is_due = options->deploy;
    if (!settings_root(settings))
        return true;
    open_history(execution, options);
    if (!history_lock(execution->history, error))
        return false;
    bool ok = !options->reuse.changed || history_check_undamaged(execution->history, error);
    if (ok && !options->dry_run) {
        execution->journal = history_begin(execution->history, execution->invocation, clock_epoch(), error);
        ok = execution->journal != NULL;
    }
    history_unlock(execution->history);
    return ok;
}

bool begin_again(Execution *execution, Millis now, GError **error)
{
    g_clear_pointer(&execution->journal, journal_free);
    history_discard(execution->history, execution->invocation->id);
    text_assign(&execution->invocation->id, NULL);
    history_forget_sequence(execution->history);
    if (!history_lock(execution->history, error))
        return false;
    execution->journal = history_begin(execution->history, execution->invocation, now, error);
    history_unlock(execution->history);
    return execution->journal != NULL;
}

static char *find_id(Execution *execution, const RunOptions *options, const GPtrArray *secrets, GError **error)
{
    if (!history_check_undamaged(execution->history, error))
        return NULL;
    if (options->reuse.id)
        return g_strdup(options->reuse.id);
    const Invocation *asked = execution->invocation;
    g_autoptr(cJSON) given = command_given_parameters(options);
    ResumeQuery query = {asked->env, asked->selection, given, asked->configured, secrets};
    return candidates_find_unfinished(execution->history, &query, error);
}

// Nothing is taken over before it is known to be resumable.
static bool check_resumable(const Execution *execution, const RunOptions *options, const char *id,
                            ResumedValues *values, GError **error)
{
    g_autoptr(Invocation) earlier = history_load(execution->history, id, READ_STATES, error);
    if (!earlier)
        return false;
    if (invocation_has_succeeded(earlier))
        return fail(error, ERROR_USAGE, HAS_SUCCEEDED, id);
    if (!execution_check_host(earlier, execution->engine, error))
        return false;
    resumed_values_clear(values);
    return command_resumed_values(earlier, options, values, error);
}

static bool take_over(Execution *execution, const RunOptions *options, const char *id, GError **error)
{
    Invocation *invocation = execution->invocation;
    Millis started_at = invocation->started_at;
    g_autoptr(Invocation) earlier = invocation_new();
    if (options->dry_run) {
        if (!history_read(execution->history, id, READ_ALL, earlier, error))
            return false;
    } else {
        execution->journal = history_take(execution->history, id, true, earlier, error);
        if (!execution->journal) {
            g_prefix_error(error, "cannot resume %s: ", id);
            return false;
        }
    }
    invocation_swap(invocation, earlier);
    invocation->started_at = started_at; // the report is of this command
    return true;
}

// Sets *id even if the workspace can't be asked, where this checkout's history is enough to tell.
static bool choose_and_claim(Execution *execution, Sharing *sharing, const RunOptions *options, ResumedValues *values,
                             char **id, GError **error)
{
    g_autoptr(GPtrArray) secrets = secrets_known(execution->context->settings, options->profile);
    record_command(execution, options, secrets);
    g_autoptr(GError) unfetched = NULL;
    sharing_fetch_records(sharing, options->reuse.id, &unfetched);
    GError **later_error = unfetched ? NULL : error;
    if (history_lock(execution->history, later_error)) {
        *id = find_id(execution, options, secrets, later_error);
        if (*id && !check_resumable(execution, options, *id, values, later_error))
            text_assign(id, NULL);
        history_unlock(execution->history); // nobody should wait for it while we wait for the workspace
    }
    if (unfetched)
        return fail_with(error, &unfetched);
    return *id && sharing_take_over(sharing, *id, error);
}

static bool lock_and_take_over(Execution *execution, const RunOptions *options, const char *id, ResumedValues *values,
                               GError **error)
{
    if (!history_lock(execution->history, error))
        return false;
    bool ok = check_resumable(execution, options, id, values, error) && take_over(execution, options, id, error);
    history_unlock(execution->history);
    return ok;
}

// Whether the runs that it has left are ours to cancel or to report, as far as can be told without the workspace.
static bool last_ran_here(const History *history, const char *id)
{
    g_autoptr(Invocation) earlier = history_load(history, id, READ_STATES, NULL);
    return earlier && !earlier->recorded_at;
}

bool begin_resumed(Execution *execution, Sharing *sharing, const RunOptions *options, ResumedValues *values,
                   GError **error)
{
    open_history(execution, options);
    g_autofree char *id = NULL;
    g_autoptr(GError) cause = NULL;
    if (!choose_and_claim(execution, sharing, options, values, &id, &cause)) {
        bool was_cut_short = error_is(cause, ERROR_INTERRUPTED) || error_is(cause, ERROR_UNREACHABLE);
        if (id && was_cut_short && last_ran_here(execution->history, id))
            lock_and_take_over(execution, options, id, values, NULL);
        return fail_with(error, &cause);
    }
    if (!lock_and_take_over(execution, options, id, values, error))
        return false;
    user_tell(execution->context->user, TONE_NOTE, "Resuming %s", id);
    return elsewhere_add_unrecorded_runs(execution, error);
}
