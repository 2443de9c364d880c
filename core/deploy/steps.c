#include "deploy/steps.h"

#include "base/each.h"
#include "base/error.h"

// Enough to use up the import limit, and few enough to leave a connection free for renewing the lock.
#define USUAL_WIDTH 22
// No step begins while the others have this much in temporary files.
#define MOST_BYTES_UNDER_WAY ((gint64)(32 * MEGABYTE))

static void step_free(Step *step)
{
    errand_clear(&step->errand);
    g_free(step);
}

static bool has_room(const Steps *steps, const GPtrArray *active)
{
    gint64 bytes = 0;
    FOR_EACH (const Step, step, active)
        bytes += step->errand.size;
    return active->len < (steps->width ? steps->width : USUAL_WIDTH) && bytes < MOST_BYTES_UNDER_WAY;
}

static bool advance(const Steps *steps, GPtrArray *active, guint index, GError **error)
{
    Step *step = active->pdata[index];
    Call *call = step->errand.call;
    // A 503 says that nothing was done, and its delay is to be respected.
    bool in_doubt = step->wary && call_in_doubt(call) && call_reply(call)->status != 503;
    if (call && !call_done(call) && !in_doubt)
        return true;
    step->wary = false;
    if (!steps->advance(steps->data, step, error))
        return false;
    if (!step->errand.call)
        g_ptr_array_remove_index(active, index);
    return true;
}

static bool run(const Steps *steps, const GPtrArray *subjects, GPtrArray *active, GError **error)
{
    Api *api = steps->api;
    for (guint next = 0; !loop_interrupted(api->loop, error); loop_turn(api->loop)) {
        for (guint i = active->len; i-- > 0;)
            if (!advance(steps, active, i, error))
                return false;
        while (next < subjects->len && has_room(steps, active)) {
            g_ptr_array_add(active, g_memdup2(&(Step){subjects->pdata[next++]}, sizeof(Step)));
            if (!advance(steps, active, active->len - 1, error))
                return false;
        }
        if (active->len == 0)
            return true;
        // Requests leave only in a turn of the loop, so this comes last before it.
        if (steps->lock && !lock_held(steps->lock))
            return fail(error, ERROR_CONFLICT, "the lock could not be renewed in time, so the deploy stopped writing");
        if (subjects->len > 1)
            user_status(api->user, "%s %u/%u", steps->doing, next - active->len, subjects->len);
    }
    return false;
}

// A write that arrived after the lock was released could end up among the next deploy's.
static void settle_writes(const Steps *steps, const GPtrArray *active)
{
    bool held = lock_held(steps->lock);
    FOR_EACH (Step, step, active) {
        if (step->errand.kind == ERRAND_WRITE)
            call_stop_retrying(step->errand.call);
        else
            errand_clear(&step->errand);
    }
    Millis deadline = held ? clock_now() + 2 * SECOND * clock_speed() : 0;
    FOR_EACH (Step, step, active)
        if (!errand_settle(&step->errand, steps->api->loop, deadline))
            lock_leave_to_expire(steps->lock);
}

bool steps_run(const Steps *steps, const GPtrArray *subjects, GError **error)
{
    g_autoptr(GPtrArray) active = g_ptr_array_new_with_free_func((GDestroyNotify)step_free);
    g_autoptr(GError) cause = NULL;
    bool ok = run(steps, subjects, active, &cause);
    user_clear_status(steps->api->user);
    if (ok)
        return true;
    if (steps->lock && error_is(cause, ERROR_INTERRUPTED))
        loop_acknowledge(steps->api->loop);
    if (steps->lock)
        settle_writes(steps, active);
    return fail_with(error, &cause);
}
