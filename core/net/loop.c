#include "net/loop.h"

#include "base/error.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <stdatomic.h>
#include <unistd.h>

#define LONGEST_SLEEP SECOND
// Idle connections that are kept for reuse. It is more than there can be requests in flight.
#define MOST_CONNECTIONS 32L

typedef struct {
    Pump pump;
    void *data;
} PumpEntry;

struct Loop {
    CURLM *multi;
    GArray *pumps; // PumpEntry
    GArray *fds;   // struct curl_waitfd
    Millis wake;
    bool turning;
    int bell[2]; // a pipe that an interruption writes to, so that one just before the sleep still ends it
    atomic_int interruptions;
};

Loop *loop_new(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
    Loop *loop = g_new0(Loop, 1);
    loop->multi = curl_multi_init();
    curl_multi_setopt(loop->multi, CURLMOPT_MAXCONNECTS, MOST_CONNECTIONS);
    loop->pumps = g_array_new(false, false, sizeof(PumpEntry));
    loop->fds = g_array_new(false, false, sizeof(struct curl_waitfd));
    loop->wake = NEVER;
    if (!g_unix_open_pipe(loop->bell, FD_CLOEXEC, NULL))
        g_error("out of file descriptors");
    for (int end = 0; end < 2; end++)
        g_unix_set_fd_nonblocking(loop->bell[end], true, NULL);
    return loop;
}

void loop_free(Loop *loop)
{
    curl_multi_cleanup(loop->multi);
    curl_global_cleanup();
    g_array_unref(loop->pumps);
    g_array_unref(loop->fds);
    close(loop->bell[0]);
    close(loop->bell[1]);
    g_free(loop);
}

static void run_pumps(Loop *loop)
{
    for (guint i = 0; i < loop->pumps->len; i++) {
        PumpEntry entry = g_array_index(loop->pumps, PumpEntry, i);
        entry.pump(entry.data);
    }
}

static void sleep_until_woken(Loop *loop)
{
    loop_wake_on(loop, loop->bell[0]);
    Millis sleep = CLAMP(loop->wake - clock_now(), 0, LONGEST_SLEEP);
    curl_multi_poll(loop->multi, (void *)loop->fds->data, loop->fds->len, (int)clock_to_wall(sleep), NULL);
    char ring;
    while (read(loop->bell[0], &ring, 1) > 0)
        continue;
}

void loop_turn(Loop *loop)
{
    g_assert(!loop->turning); // a pump must never wait
    loop->turning = true;
    run_pumps(loop);
    sleep_until_woken(loop);
    int running;
    curl_multi_perform(loop->multi, &running);
    run_pumps(loop);
    loop->wake = NEVER;
    g_array_set_size(loop->fds, 0);
    loop->turning = false;
}

void loop_wake_at(Loop *loop, Millis when)
{
    loop->wake = MIN(loop->wake, when);
}

void loop_wake_on(Loop *loop, int fd)
{
    struct curl_waitfd entry = {.fd = fd, .events = CURL_WAIT_POLLIN};
    g_array_append_val(loop->fds, entry);
}

bool loop_due(Loop *loop, Millis when)
{
    if (clock_now() >= when)
        return true;
    loop_wake_at(loop, when);
    return false;
}

bool loop_sleep(Loop *loop, Millis duration, GError **error)
{
    Millis end = clock_now() + duration;
    while (!loop_interrupted(loop, error)) {
        if (loop_due(loop, end))
            return true;
        loop_turn(loop);
    }
    return false;
}

void loop_add_pump(Loop *loop, Pump pump, void *data)
{
    PumpEntry entry = {pump, data};
    g_array_append_val(loop->pumps, entry);
}

void loop_remove_pump(Loop *loop, void *data)
{
    for (guint i = loop->pumps->len; i-- > 0;)
        if (g_array_index(loop->pumps, PumpEntry, i).data == data)
            g_array_remove_index(loop->pumps, i);
}

CURLM *loop_multi(Loop *loop)
{
    return loop->multi;
}

void loop_interrupt(Loop *loop)
{
    loop->interruptions++;
    ssize_t rung G_GNUC_UNUSED = write(loop->bell[1], "", 1);
}

bool loop_interrupted(const Loop *loop, GError **error)
{
    if (loop->interruptions == 0)
        return false;
    g_set_error_literal(error, ERROR_DOMAIN, ERROR_INTERRUPTED, "interrupted");
    return true;
}

void loop_acknowledge(Loop *loop)
{
    if (loop->interruptions > 0)
        loop->interruptions--;
}
