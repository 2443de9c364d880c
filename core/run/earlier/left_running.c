#include "run/earlier/left_running.h"

#include "base/each.h"
#include "base/text.h"
#include "run/dispatch/following.h"

// NULL if we are not to write, or another command has it.
static Journal *take_journal(History *history, const char *id, Invocation *invocation)
{
    if (!history->writable || !history_lock(history, NULL))
        return NULL;
    Journal *journal = history_take(history, id, false, invocation, NULL);
    history_unlock(history);
    return journal;
}

bool left_running_look_up(const Execution *execution, const char *id, Invocation **other, GError **error)
{
    History *history = execution->history;
    g_autoptr(Invocation) invocation = invocation_new();
    g_autoptr(Journal) journal = take_journal(history, id, invocation);
    if (!journal) {
        invocation_free(invocation);
        invocation = history_load(history, id, READ_STATES, NULL);
    }
    *other = NULL;
    if (!invocation)
        return true;
    Execution look = {execution->context, invocation, execution->engine, history, journal};
    bool ok = runs_look_up(&look, error);
    g_clear_error(&look.problem); // what could not be recorded is asked about again next time
    if (!ok)
        return false;
    *other = g_steal_pointer(&invocation);
    return true;
}

static bool is_live(const History *history, const char *id)
{
    FOR_EACH (const Invocation, live, history->live)
        if (streq(live->id, id))
            return true;
    return false;
}

bool left_running_look_up_all(const Execution *execution, GError **error)
{
    const History *history = execution->history;
    const Invocation *own = execution->invocation;
    g_autoptr(GPtrArray) ids = index_open_invocations(history->index, own);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func((GDestroyNotify)invocation_free);
    FOR_EACH (const char, id, ids) {
        if (streq(id, own->id) || is_live(history, id))
            continue;
        Invocation *other;
        if (!left_running_look_up(execution, id, &other, error))
            return false;
        if (other)
            g_ptr_array_add(others, other);
    }
    // This comes last, because taking a journal reads the index afresh.
    FOR_EACH (const Invocation, other, others)
        index_add(history->index, other, invocation_count(other, status_is_running) > 0);
    return true;
}
