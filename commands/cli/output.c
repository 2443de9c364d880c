#include "cli/output.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Stream stream;
    gsize length;
    char data[];
} QueuedWrite;

// It lasts as long as the process, since its thread may be blocked to the end.
typedef struct {
    bool has_thread; // if not, the caller writes
    GMutex mutex;    // guards the rest
    GCond added, written;
    GQueue queue;  // QueuedWrite; the first stays in it while it is being written
    gsize backlog; // the bytes in the queue
} StreamWriter;

static const int descriptors[STREAMS] = {STDOUT_FILENO, STDERR_FILENO};
static StreamWriter *writers[STREAMS];
static atomic_int errnos[STREAMS];

static bool can_write(Stream stream, int timeout)
{
    struct pollfd wanted = {descriptors[stream], POLLOUT};
    return poll(&wanted, 1, timeout) > 0;
}

static void write_all(Stream stream, const char *data, gsize length)
{
    while (length > 0 && !errnos[stream]) {
        ssize_t count = write(descriptors[stream], data, length);
        if (count >= 0) {
            data += count;
            length -= (gsize)count;
        } else if (errno == EAGAIN) { // the parent has made the descriptor non-blocking
            can_write(stream, -1);
        } else if (errno != EINTR) {
            errnos[stream] = errno;
        }
    }
}

// Signals are for the main thread. SIGTTOU stays, because it is how a terminal stops a background job that writes.
static void block_signals(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

static void *write_for_ever(void *data)
{
    StreamWriter *writer = data;
    block_signals();
    g_mutex_lock(&writer->mutex);
    for (;;) {
        while (g_queue_is_empty(&writer->queue))
            g_cond_wait(&writer->added, &writer->mutex);
        const QueuedWrite *next = g_queue_peek_head(&writer->queue);
        g_mutex_unlock(&writer->mutex);
        write_all(next->stream, next->data, next->length);
        g_mutex_lock(&writer->mutex);
        writer->backlog -= next->length;
        g_free(g_queue_pop_head(&writer->queue));
        g_cond_signal(&writer->written);
    }
    return NULL;
}

static StreamWriter *writer_new(Stream stream)
{
    StreamWriter *writer = g_new0(StreamWriter, 1);
    // A regular file has no reader to wait for.
    struct stat file;
    if (fstat(descriptors[stream], &file) == 0 && S_ISREG(file.st_mode))
        return writer;
    g_mutex_init(&writer->mutex);
    g_cond_init(&writer->added);
    g_cond_init(&writer->written);
    g_autoptr(GThread) thread = g_thread_try_new("output", write_for_ever, writer, NULL);
    writer->has_thread = thread != NULL;
    return writer;
}

static bool streams_are_one_file(void)
{
    struct stat out, err;
    if (fstat(STDOUT_FILENO, &out) != 0 || fstat(STDERR_FILENO, &err) != 0)
        return false;
    return out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

void output_write(Stream stream, const char *data, gsize length)
{
    if (length == 0)
        return;
    if (!writers[stream]) {
        writers[stream] = writer_new(stream);
        if (streams_are_one_file())
            writers[stream == STREAM_OUT ? STREAM_ERR : STREAM_OUT] = writers[stream];
    }
    StreamWriter *writer = writers[stream];
    if (!writer->has_thread) {
        write_all(stream, data, length);
        return;
    }
    QueuedWrite *queued = g_malloc(sizeof *queued + length);
    queued->stream = stream;
    queued->length = length;
    memcpy(queued->data, data, length);
    g_mutex_lock(&writer->mutex);
    g_queue_push_tail(&writer->queue, queued);
    writer->backlog += length;
    g_cond_signal(&writer->added);
    g_mutex_unlock(&writer->mutex);
}

bool output_wait(Stream stream, gsize backlog, gint64 microseconds)
{
    StreamWriter *writer = writers[stream];
    if (!writer || !writer->has_thread)
        return true;
    gint64 deadline = g_get_monotonic_time() + microseconds;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&writer->mutex);
    bool has_time = microseconds > 0;
    while (writer->backlog > backlog && has_time)
        has_time = g_cond_wait_until(&writer->written, &writer->mutex, deadline);
    return writer->backlog <= backlog;
}

bool output_is_blocked(Stream stream)
{
    return !can_write(stream, 0);
}

int output_errno(Stream stream)
{
    return errnos[stream];
}
