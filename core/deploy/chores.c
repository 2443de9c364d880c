#include "deploy/chores.h"

#include "base/each.h"
#include "base/error.h"

// Enough to use up the import limit, and few enough to leave a connection free for renewing the lock.
#define USUAL_WIDTH 22
// No chore begins while the others have this much in temporary files.
#define MOST_BYTES_UNDER_WAY ((gint64)(32 * MEGABYTE))
// After a failure, how long the writes that have left are waited for.
#define LAST_WRITES_WAIT (2 * SECOND)

static void chore_free(Chore *chore)
{
    errand_clear(&chore->errand);
    g_free(chore);
}

static bool has_room(const Chores *chores, const GPtrArray *active)
{
    gint64 bytes = 0;
    FOR_EACH (const Chore, chore, active)
        bytes += chore->errand.size;
    return active->len < (chores->width ? chores->width : USUAL_WIDTH) && bytes < MOST_BYTES_UNDER_WAY;
}

static bool advance(const Chores *chores, GPtrArray *active, guint index, GError **error)
{
    Chore *chore = active->pdata[index];
    Call *call = chore->errand.call;
    // A 503 says that nothing was done, and its delay is to be respected.
    bool in_doubt = chore->wary && call_in_doubt(call) && call_reply(call)->status != HTTP_UNAVAILABLE;
    if (call && !call_done(call) && !in_doubt)
        return true;
    chore->wary = false;
    if (!chores->advance(chores->data, chore, error))
        return false;
    if (!chore->errand.call)
        g_ptr_array_remove_index(active, index);
    return true;
}

static bool run(const Chores *chores, const GPtrArray *subjects, GPtrArray *active, GError **error)
{
    Api *api = chores->api;
    for (guint next = 0; !loop_interrupted(api->loop, error); loop_turn(api->loop)) {
        for (guint i = active->len; i-- > 0;)
            if (!advance(chores, active, i, error))
                return false;
        while (next < subjects->len && has_room(chores, active)) {
            g_ptr_array_add(active, g_memdup2(&(Chore){subjects->pdata[next++]}, sizeof(Chore)));
            if (!advance(chores, active, active->len - 1, error))
                return false;
        }
        if (active->len == 0)
            return true;
        // Requests leave only in a turn of the loop, so this comes last before it.
        if (chores->lock && !lock_held(chores->lock))
            return fail(error, ERROR_CONFLICT, "the lock could not be renewed in time, so the deploy stopped writing");
        if (subjects->len > 1)
            user_status(api->user, "%s %u/%u", chores->doing, next - active->len, subjects->len);
    }
    return false;
}

// A write that arrived after the lock was released could end up among the next deploy's.
static void settle_writes(const Chores *chores, const GPtrArray *active)
{
    g_autoptr(GPtrArray) writes = g_ptr_array_new();
    FOR_EACH (Chore, chore, active) {
        if (chore->errand.kind == ERRAND_WRITE) {
            call_stop_retrying(chore->errand.call);
            g_ptr_array_add(writes, chore->errand.call);
        } else {
            errand_clear(&chore->errand);
        }
    }
    Millis limit = lock_held(chores->lock) ? LAST_WRITES_WAIT : 0;
    if (!calls_wait_at_most((Call **)writes->pdata, writes->len, limit))
        lock_leave_to_expire(chores->lock);
}

bool chores_run(const Chores *chores, const GPtrArray *subjects, GError **error)
{
    g_autoptr(GPtrArray) active = g_ptr_array_new_with_free_func((GDestroyNotify)chore_free);
    g_autoptr(GError) cause = NULL;
    bool ok = run(chores, subjects, active, &cause);
    user_clear_status(chores->api->user);
    if (ok)
        return true;
    if (chores->lock && error_is(cause, ERROR_INTERRUPTED))
        loop_acknowledge(chores->api->loop);
    if (chores->lock)
        settle_writes(chores, active);
    return fail_with(error, &cause);
}
