#include "base/sync.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <unistd.h>

// The thread owns all three descriptors, and shares no memory with anyone.
typedef struct {
    Fd file;
    Fd answer; // a pipe, which receives 0 or an errno
    Fd reader; // keeps that pipe open, so that answering after the wait was abandoned raises no SIGPIPE
} SyncJob;

static void *sync_in_thread(void *data)
{
    g_autofree SyncJob *job = data;
    int result = fsync(job->file) == 0 ? 0 : errno;
    ssize_t written G_GNUC_UNUSED = write(job->answer, &result, sizeof result);
    fd_close(&job->file);
    fd_close(&job->answer);
    fd_close(&job->reader);
    return NULL;
}

Fd sync_start(const char *path, GError **error)
{
    // The file is opened anew, because a copy of the caller's descriptor would keep the caller's lock.
    Fd file = open(path, O_WRONLY | O_CLOEXEC);
    int ends[2];
    if (file < 0 || !g_unix_open_pipe(ends, FD_CLOEXEC, NULL)) {
        file_fail(error, "write", path);
        fd_close(&file);
        return -1;
    }
    g_unix_set_fd_nonblocking(ends[0], true, NULL);
    SyncJob *job = g_new(SyncJob, 1);
    *job = (SyncJob){file, ends[1], fcntl(ends[0], F_DUPFD_CLOEXEC, 0)};
    g_thread_unref(g_thread_new("sync", sync_in_thread, job));
    return ends[0];
}

bool sync_check(Fd sync, const char *path, bool *done, GError **error)
{
    int result = 0;
    *done = read(sync, &result, sizeof result) == sizeof result;
    if (result == 0)
        return true;
    *done = false;
    errno = result;
    return file_fail(error, "write", path);
}
