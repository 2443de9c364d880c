#include "run/earlier/duplicates.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "run/earlier/left_running.h"

// Two steps on one host are duplicates if they agree in this.
static char *duplicate_key(const Step *step)
{
    return g_strconcat(step->parameters_digest, step_identity(step), NULL);
}

// The keys of the steps that the invocation has yet to submit.
static GHashTable *keys_to_submit(const Invocation *invocation)
{
    GHashTable *keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const Attempt, attempt, invocation->attempts)
        if (attempt->outcome.status == STATUS_PLANNED)
            g_hash_table_add(keys, duplicate_key(attempt->step));
    return keys;
}

// The first of the other invocation's attempts that has such a status and one of the keys, or NULL.
static const Attempt *find_duplicate(const Invocation *other, GHashTable *keys, bool (*counts)(Status status))
{
    FOR_EACH (const Attempt, attempt, other->attempts) {
        g_autofree char *key = counts(attempt->outcome.status) ? duplicate_key(attempt->step) : NULL;
        if (key && g_hash_table_contains(keys, key))
            return attempt;
    }
    return NULL;
}

static bool refuse(const Attempt *attempt, const char *id, GError **error)
{
    return fail(error, ERROR_DUPLICATE,
                "%s is already under way with the same parameters, in invocation %s%s%s\n"
                "Follow it with `databricks-run attach %s`, or stop it with `databricks-run cancel %s`.",
                attempt->step->id, id, attempt->url ? " " : "", attempt->url ? attempt->url : "", id, id);
}

static bool is_running_or_to_come(Status status)
{
    return status == STATUS_PLANNED || status_is_open(status);
}

bool refuse_steps_of_live_commands(const Execution *execution, GError **error)
{
    const Invocation *invocation = execution->invocation;
    g_autoptr(GHashTable) keys = NULL;
    FOR_EACH (const Invocation, other, execution->history->live) {
        if (streq(other->id, invocation->id) || !streq(other->host, invocation->host))
            continue;
        if (!keys)
            keys = keys_to_submit(invocation);
        const Attempt *duplicate = find_duplicate(other, keys, is_running_or_to_come);
        if (duplicate)
            return refuse(duplicate, other->id, error);
    }
    return true;
}

static bool check_left_running(const Execution *execution, const char *id, GError **error)
{
    g_autoptr(Invocation) other = NULL;
    if (!left_running_look_up(execution, id, &other, error))
        return false;
    if (!other)
        return true;
    g_autoptr(GHashTable) keys = keys_to_submit(execution->invocation);
    const Attempt *duplicate = find_duplicate(other, keys, status_is_running);
    if (!duplicate)
        return true;
    refuse(duplicate, id, error);
    error_append(error, "If its command has died, continue it with `databricks-run resume %s`, or add --resume.", id);
    return false;
}

bool refuse_steps_left_running(const Execution *execution, GError **error)
{
    const Invocation *invocation = execution->invocation;
    g_autoptr(GHashTable) asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const Attempt, attempt, invocation->attempts) {
        if (attempt->outcome.status != STATUS_PLANNED)
            continue;
        const char *id = index_left_running_by(execution->history->index, invocation, attempt->step);
        if (!id || g_hash_table_contains(asked, id))
            continue;
        char *kept = g_strdup(id); // the index may be read afresh
        g_hash_table_add(asked, kept);
        if (!check_left_running(execution, kept, error))
            return false;
    }
    return true;
}
