#include "net/parallel.h"

static bool advance_item(const ParallelWork *work, GPtrArray *active, guint index, GError **error)
{
    bool done = false;
    if (!work->advance(work->data, active->pdata[index], &done, error))
        return false;
    if (done)
        g_ptr_array_remove_index(active, index);
    return true;
}

static bool add_items(const ParallelWork *work, GPtrArray *active, GError **error)
{
    while (active->len < work->width) {
        void *item = NULL;
        if (!work->next(work->data, &item, error))
            return false;
        if (!item)
            return true;
        g_ptr_array_add(active, item);
        if (!advance_item(work, active, active->len - 1, error))
            return false;
    }
    return true;
}

bool parallel_run(Loop *loop, const ParallelWork *work, GPtrArray *active, GError **error)
{
    while (!loop_interrupted(loop, error)) {
        // Backwards, because an item that is done is removed.
        for (guint i = active->len; i > 0; i--)
            if (!advance_item(work, active, i - 1, error))
                return false;
        if (!add_items(work, active, error))
            return false;
        if (active->len == 0)
            return true;
        if (work->before_turn && !work->before_turn(work->data, error))
            return false;
        loop_turn(loop);
    }
    return false;
}
