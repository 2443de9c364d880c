#include "api/auth_tool.h"

#include "base/error.h"
#include "base/process.h"
#include "base/text.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/wait.h>

#define LONGEST_WAIT MINUTE

typedef struct {
    Fd fd;
    GString *text;
} Stream;

static void stream_clear(Stream *stream)
{
    fd_close(&stream->fd);
    g_string_free(stream->text, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stream, stream_clear)

static void drain(Stream *stream, Loop *loop)
{
    char block[4096];
    while (stream->fd >= 0) {
        ssize_t count = read(stream->fd, block, sizeof block);
        if (count < 0 && errno == EAGAIN) {
            loop_wake_on(loop, stream->fd);
            return;
        }
        if (count > 0 && stream->text->len < MEGABYTE)
            g_string_append_len(stream->text, block, count);
        else
            fd_close(&stream->fd);
    }
}

// It is the child's end that counts, not its pipes': something that it started may keep them open.
static bool collect(Loop *loop, GPid child, Stream *out, Stream *err, int *status, GError **error)
{
    g_unix_set_fd_nonblocking(out->fd, true, NULL);
    g_unix_set_fd_nonblocking(err->fd, true, NULL);
    for (Millis deadline = clock_now() + LONGEST_WAIT;; loop_turn(loop)) {
        bool ended = waitpid(child, status, WNOHANG) != 0;
        drain(out, loop);
        drain(err, loop);
        if (ended)
            return !loop_interrupted(loop, error);
        if (loop_interrupted(loop, error))
            break;
        if (loop_due(loop, deadline)) {
            g_set_error_literal(error, ERROR_DOMAIN, ERROR_DENIED, "the login tool gave no answer within a minute");
            break;
        }
        loop_wake_at(loop, clock_now() + 20);
    }
    kill(-child, SIGKILL);
    waitpid(child, NULL, 0);
    return false;
}

cJSON *auth_tool_run(Http *http, const char *const *argv, GStrv environment, GError **error)
{
    g_auto(Stream) out = {-1, g_string_new(NULL)}, err = {-1, g_string_new(NULL)};
    g_autoptr(GError) cause = NULL;
    GPid child;
    if (!g_spawn_async_with_pipes(NULL, (char **)argv, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                  leave_session, NULL, &child, NULL, &out.fd, &err.fd, &cause))
        return fail_null(error, ERROR_DENIED, "cannot run `%s`: %s", argv[0], cause->message);
    int status = 0;
    if (!collect(http_loop(http), child, &out, &err, &status, error))
        return NULL;
    cJSON *reply = status == 0 ? json_parse(out.text->str, out.text->len) : NULL;
    if (reply)
        return reply;
    g_autofree char *redacted = http_redact(http, err.text->str), *reason = text_one_line(redacted, 500);
    return fail_null(error, ERROR_DENIED, "`%s` gave no token: %s", argv[0], reason);
}
