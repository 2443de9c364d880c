#include "deploy/phase.h"

#include "base/each.h"
#include "base/error.h"
#include "net/parallel.h"

// No item begins while the others have this much in temporary files.
#define MOST_BYTES_UNDER_WAY ((gint64)(32 * MEGABYTE))
// After a failure, how long the writes that have left are waited for.
#define LAST_WRITES_WAIT (2 * SECOND)

typedef struct {
    const DeployPhase *phase;
    const GPtrArray *subjects;
    guint begun;       // of the subjects
    GPtrArray *active; // WorkItem
} PhaseProgress;

static void work_free(WorkItem *work)
{
    object_request_clear(&work->request);
    g_free(work);
}

static gint64 bytes_under_way(const GPtrArray *active)
{
    gint64 bytes = 0;
    FOR_EACH (const WorkItem, work, active)
        bytes += work->request.size;
    return bytes;
}

static bool next_item(void *self, void **item, GError **error G_GNUC_UNUSED)
{
    PhaseProgress *progress = self;
    if (progress->begun == progress->subjects->len || bytes_under_way(progress->active) >= MOST_BYTES_UNDER_WAY)
        return true;
    WorkItem *work = g_new0(WorkItem, 1);
    work->subject = progress->subjects->pdata[progress->begun++];
    *item = work;
    return true;
}

static bool is_ready(const WorkItem *work)
{
    const Call *call = work->request.call;
    if (!call || call_done(call))
        return true;
    // A 503 says that nothing was done, and its delay is to be respected.
    return work->looks_before_resend && call_in_doubt(call) && call_reply(call)->status != HTTP_UNAVAILABLE;
}

static bool advance_item(void *self, void *item, bool *done, GError **error)
{
    const PhaseProgress *progress = self;
    WorkItem *work = item;
    if (!is_ready(work))
        return true;
    work->looks_before_resend = false;
    if (!progress->phase->advance(progress->phase->data, work, error))
        return false;
    *done = work->request.call == NULL;
    return true;
}

static bool check_lock_and_show_status(void *self, GError **error)
{
    const PhaseProgress *progress = self;
    const DeployPhase *phase = progress->phase;
    if (phase->lock && !lock_held(phase->lock))
        return fail(error, ERROR_CONFLICT, "the lock could not be renewed in time, so the deploy stopped writing");
    guint total = progress->subjects->len;
    if (total > 1)
        user_status(phase->api->user, "%s %u/%u", phase->title, progress->begun - progress->active->len, total);
    return true;
}

// A write that arrived after the lock was released could end up among the next deploy's. So the writes that have left
// are waited for, and if one stays unanswered the lock is not released.
static void wait_for_last_writes(Lock *lock, const GPtrArray *active)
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
    Millis limit = lock_held(lock) ? LAST_WRITES_WAIT : 0;
    if (!calls_wait_at_most((Call **)writes->pdata, writes->len, limit))
        lock_leave_to_expire(lock);
}

bool phase_run(const DeployPhase *phase, const GPtrArray *subjects, GError **error)
{
    g_autoptr(GPtrArray) active = g_ptr_array_new_with_free_func((GDestroyNotify)work_free);
    PhaseProgress progress = {.phase = phase, .subjects = subjects, .active = active};
    ParallelWork work = {phase->width, next_item, advance_item, check_lock_and_show_status, &progress};
    g_autoptr(GError) cause = NULL;
    bool ok = parallel_run(phase->api->loop, &work, active, &cause);
    user_clear_status(phase->api->user);
    if (ok)
        return true;
    if (phase->lock) {
        if (error_is(cause, ERROR_INTERRUPTED))
            loop_acknowledge(phase->api->loop);
        wait_for_last_writes(phase->lock, active);
    }
    return fail_with(error, &cause);
}
