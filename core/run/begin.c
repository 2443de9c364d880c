#include "run/begin.h"

#include "base/error.h"
#include "base/text.h"
#include "run/candidates.h"
#include "run/command.h"
#include "settings/secrets.h"

static bool lock_history(Execution *execution, const RunOptions *options, GError **error)
{
    const Context *context = execution->context;
    execution->history = history_new(settings_root(context->settings), context->user, !options->dry_run);
    return history_lock(execution->history, error);
}

static void record_command(Execution *execution, const RunOptions *options, const GPtrArray *secrets)
{
    command_record(execution->invocation, options, execution->context->settings, execution->engine->host, secrets);
}

bool begin_new(Execution *execution, const RunOptions *options, GError **error)
{
    const Settings *settings = execution->context->settings;
    bool has_parameters = options->backfill.key || cJSON_GetArraySize(options->overrides.parameters) > 0;
    g_autoptr(GPtrArray) secrets = has_parameters ? secrets_known(settings, options->profile) : g_ptr_array_new();
    record_command(execution, options, secrets);
    execution->invocation->deploy_is_due = options->deploy;
    if (!settings_root(settings))
        return true;
    if (!lock_history(execution, options, error))
        return false;
    bool ok = !options->reuse.changed || history_check_undamaged(execution->history, error);
    if (ok && !options->dry_run) {
        execution->journal = history_begin(execution->history, execution->invocation, error);
        ok = execution->journal != NULL;
    }
    history_unlock(execution->history);
    return ok;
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

bool begin_resumed(Execution *execution, const RunOptions *options, ResumedValues *values, GError **error)
{
    g_autoptr(GPtrArray) secrets = secrets_known(execution->context->settings, options->profile);
    record_command(execution, options, secrets);
    if (!lock_history(execution, options, error))
        return false;
    g_autofree char *id = find_id(execution, options, secrets, error);
    bool ok = id && check_resumable(execution, options, id, values, error) && take_over(execution, options, id, error);
    history_unlock(execution->history);
    if (ok)
        user_tell(execution->context->user, TONE_NOTE, "Resuming %s", id);
    return ok;
}
