#include "deploy/phase.h"

#include "base/each.h"
#include "base/error.h"

// Enough to use up the import limit, and few enough to leave a connection free for renewing the lock.
#define DEFAULT_WIDTH 22
// No work begins while the others have this much in temporary files.
#define MOST_BYTES_UNDER_WAY ((gint64)(32 * MEGABYTE))
// After a failure, how long the writes that have left are waited for.
#define LAST_WRITES_WAIT (2 * SECOND)

static void work_free(WorkItem *work)
{
    object_request_clear(&work->request);
    g_free(work);
}

static bool has_room(const DeployPhase *phase, const GPtrArray *active)
{
    gint64 bytes = 0;
    FOR_EACH (const WorkItem, work, active)
        bytes += work->request.size;
    return active->len < (phase->width ? phase->width : DEFAULT_WIDTH) && bytes < MOST_BYTES_UNDER_WAY;
}

static bool advance(const DeployPhase *phase, GPtrArray *active, guint index, GError **error)
{
    WorkItem *work = active->pdata[index];
    Call *call = work->request.call;
    // A 503 says that nothing was done, and its delay is to be respected.
    bool in_doubt = work->looks_before_resend && call_in_doubt(call) && call_reply(call)->status != HTTP_UNAVAILABLE;
    if (call && !call_done(call) && !in_doubt)
        return true;
    work->looks_before_resend = false;
    if (!phase->advance(phase->data, work, error))
        return false;
    if (!work->request.call)
        g_ptr_array_remove_index(active, index);
    return true;
}

static bool run(const DeployPhase *phase, const GPtrArray *subjects, GPtrArray *active, GError **error)
{
    Api *api = phase->api;
    for (guint next = 0; !loop_interrupted(api->loop, error); loop_turn(api->loop)) {
        for (guint i = active->len; i-- > 0;)
            if (!advance(phase, active, i, error))
                return false;
        while (next < subjects->len && has_room(phase, active)) {
            g_ptr_array_add(active, g_memdup2(&(WorkItem){subjects->pdata[next++]}, sizeof(WorkItem)));
            if (!advance(phase, active, active->len - 1, error))
                return false;
        }
        if (active->len == 0)
            return true;
        // Requests leave only in a turn of the loop, so this comes last before it.
        if (phase->lock && !lock_held(phase->lock))
            return fail(error, ERROR_CONFLICT, "the lock could not be renewed in time, so the deploy stopped writing");
        if (subjects->len > 1)
            user_status(api->user, "%s %u/%u", phase->title, next - active->len, subjects->len);
    }
    return false;
}

// A write that arrived after the lock was released could end up among the next deploy's.
static void settle_writes(const DeployPhase *phase, const GPtrArray *active)
{
    g_autoptr(GPtrArray) writes = g_ptr_array_new();
    FOR_EACH (WorkItem, work, active) {
        if (work->request.kind == REQUEST_WRITE) {
            call_stop_retrying(work->request.call);
            g_ptr_array_add(writes, work->request.call);
        } else {
            object_request_clear(&work->request);
        }
    }
    Millis limit = lock_held(phase->lock) ? LAST_WRITES_WAIT : 0;
    if (!calls_wait_at_most((Call **)writes->pdata, writes->len, limit))
        lock_leave_to_expire(phase->lock);
}

bool phase_run(const DeployPhase *phase, const GPtrArray *subjects, GError **error)
{
    g_autoptr(GPtrArray) active = g_ptr_array_new_with_free_func((GDestroyNotify)work_free);
    g_autoptr(GError) cause = NULL;
    bool ok = run(phase, subjects, active, &cause);
    user_clear_status(phase->api->user);
    if (ok)
        return true;
    if (phase->lock && error_is(cause, ERROR_INTERRUPTED))
        loop_acknowledge(phase->api->loop);
    if (phase->lock)
        settle_writes(phase, active);
    return fail_with(error, &cause);
}
