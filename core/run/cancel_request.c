#include "run/cancel_request.h"

#include <errno.h>
#include <sys/file.h>

struct CancelWatch {
    Loop *loop;
    Fd mark;
    bool has_fired;
};

Fd cancel_request_make(const History *history, const char *id)
{
    Fd mark = history_open_mark(history, id);
    if (mark >= 0)
        flock(mark, LOCK_SH);
    return mark;
}

static void look_for_request(void *data)
{
    CancelWatch *watch = data;
    if (watch->has_fired || watch->mark < 0)
        return;
    if (flock(watch->mark, LOCK_EX | LOCK_NB) == 0) {
        flock(watch->mark, LOCK_UN);
    } else if (errno == EWOULDBLOCK) {
        watch->has_fired = true;
        loop_interrupt(watch->loop);
    }
}

CancelWatch *cancel_watch_new(Loop *loop, const History *history, const char *id)
{
    CancelWatch *watch = g_new(CancelWatch, 1);
    *watch = (CancelWatch){loop, history_open_mark(history, id)};
    loop_add_pump(loop, look_for_request, watch);
    return watch;
}

void cancel_watch_free(CancelWatch *watch)
{
    loop_remove_pump(watch->loop, watch);
    fd_close(&watch->mark);
    g_free(watch);
}

bool cancel_watch_has_fired(const CancelWatch *watch)
{
    return watch && watch->has_fired;
}
