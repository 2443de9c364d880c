#include "cli/streams.h"

#include "base/error.h"
#include "cli/signals.h"

#include <string.h>

#define BLOCK_SIZE ((gsize)64 * 1024)
// These are in microseconds of wall time.
#define SIGNAL_CHECK_INTERVAL (20 * G_TIME_SPAN_MILLISECOND)
// How long the command still waits for a reader after a signal, in total. One who keeps up gets the whole report.
#define BULK_GRACE (200 * G_TIME_SPAN_MILLISECOND)
#define DRAIN_GRACE (400 * G_TIME_SPAN_MILLISECOND)

static struct {
    char block[BLOCK_SIZE];
    gsize collected;
    bool cut_short;                   // a signal has made us drop bulk data
    gint64 bulk_waited, drain_waited; // since the first signal
} streams;

// False if it gives up: a signal has come, `*waited` has reached the grace, and the reader takes nothing.
static bool wait_for_reader(Stream stream, gsize backlog, Loop *loop, gint64 *waited, gint64 grace)
{
    for (;;) {
        gint64 start = g_get_monotonic_time();
        bool caught_up = output_wait(stream, backlog, SIGNAL_CHECK_INTERVAL);
        if (signals_first())
            *waited += g_get_monotonic_time() - start;
        if (caught_up)
            return true;
        if (*waited >= grace && output_is_blocked(stream))
            return false;
        if (loop) {
            loop_wake_at(loop, clock_now());
            loop_turn(loop);
        }
    }
}

static bool wait_for_room(void)
{
    return wait_for_reader(STREAM_OUT, BLOCK_SIZE - 1, NULL, &streams.bulk_waited, BULK_GRACE);
}

void streams_flush(void)
{
    output_write(STREAM_OUT, streams.block, streams.collected);
    streams.collected = 0;
}

void streams_write(Stream stream, const char *text)
{
    streams_flush();
    // What followed a gap could be taken for the end of complete output.
    if (stream == STREAM_OUT && streams.cut_short)
        return;
    output_write(stream, text, strlen(text));
}

bool streams_write_bulk(const char *data, gsize length)
{
    while (length > 0 && !streams.cut_short) {
        if (streams.collected == 0 && !wait_for_room()) {
            streams.cut_short = true;
            break;
        }
        gsize part = MIN(length, BLOCK_SIZE - streams.collected);
        memcpy(streams.block + streams.collected, data, part);
        streams.collected += part;
        data += part;
        length -= part;
        if (streams.collected == BLOCK_SIZE)
            streams_flush();
    }
    return !streams.cut_short && !output_errno(STREAM_OUT);
}

void streams_write_document(const char *text, gsize length)
{
    streams_flush();
    while (length > 0 && !streams.cut_short) {
        gsize part = wait_for_room() ? MIN(length, BLOCK_SIZE) : length;
        output_write(STREAM_OUT, text, part);
        text += part;
        length -= part;
    }
}

bool streams_are_behind(Stream stream)
{
    return !output_wait(stream, BLOCK_SIZE - 1, 0);
}

bool streams_check(GError **error)
{
    int number = output_errno(STREAM_OUT);
    if (number)
        return fail(error, ERROR_FAILED, "cannot write to standard output: %s", g_strerror(number));
    return true;
}

bool streams_drain(Stream stream, Loop *loop, GError **error)
{
    streams_flush();
    bool written = wait_for_reader(stream, 0, loop, &streams.drain_waited, DRAIN_GRACE);
    if (stream == STREAM_ERR && !written)
        return fail(error, ERROR_INTERRUPTED, "interrupted before all of standard error was read");
    if (stream == STREAM_ERR)
        return true;
    if (!written || streams.cut_short)
        return fail(error, ERROR_INTERRUPTED, "interrupted before all of standard output was read");
    return streams_check(error);
}
