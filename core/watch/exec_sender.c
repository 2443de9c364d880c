// Delivery to a shell command.
#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "watch/sender.h"

#include <sys/wait.h>
#include <unistd.h>

// There is no portable descriptor that signals a child's end. So it is looked for after a quarter of the time that the
// child has taken so far: soon at first, then less often.
#define LOOK_SHARE 4
#define LONGEST_LOOK_PAUSE ((Millis)100)

typedef struct {
    Sender sender;
    Loop *loop;
    const char *command;
    char **environment;
    Millis timeout, began;
    GPid child;    // or 0
    GError *error; // why it could not be started
} ExecSender;

static void start(Sender *sender, const char *event)
{
    ExecSender *exec = (ExecSender *)sender;
    exec->began = clock_now();
    // Unlike a pipe, a file takes an event of any size whether or not the command reads it.
    g_autoptr(FILE) input = file_temporary(&exec->error);
    if (!input)
        return;
    if (fprintf(input, "%s\n", event) < 0 || fseek(input, 0, SEEK_SET) != 0) {
        file_fail(&exec->error, "write", "a temporary file");
        return;
    }
    // Standard output is for events alone, so the command's output goes to standard error.
    const char *argv[] = {"/bin/sh", "-c", exec->command, NULL};
    g_spawn_async_with_fds(NULL, (char **)argv, exec->environment, G_SPAWN_DO_NOT_REAP_CHILD, leave_session, NULL,
                           &exec->child, fileno(input), STDERR_FILENO, -1, &exec->error);
}

static void end_child(ExecSender *exec)
{
    if (!exec->child)
        return;
    kill_session(exec->child);
    exec->child = 0;
}

static bool finished(Sender *sender, GError **error)
{
    ExecSender *exec = (ExecSender *)sender;
    if (exec->error) {
        g_propagate_error(error, g_steal_pointer(&exec->error));
        return true;
    }
    int status = -1;
    if (waitpid(exec->child, &status, WNOHANG) != 0) {
        exec->child = 0;
        g_spawn_check_wait_status(status, error);
        return true;
    }
    if (!loop_due(exec->loop, exec->began + exec->timeout)) {
        Millis pause = (clock_now() - exec->began) / LOOK_SHARE;
        loop_wake_at(exec->loop, clock_now() + CLAMP(pause, 1, LONGEST_LOOK_PAUSE));
        return false;
    }
    end_child(exec);
    g_autofree char *limit = format_duration(exec->timeout);
    g_set_error(error, ERROR_DOMAIN, ERROR_FAILED, "the command was killed after %s (see --timeout)", limit);
    return true;
}

static void exec_free(Sender *sender)
{
    ExecSender *exec = (ExecSender *)sender;
    end_child(exec);
    g_clear_error(&exec->error);
    g_free(exec);
}

Sender *exec_sender_new(Loop *loop, const char *command, char **environment, Millis timeout)
{
    ExecSender *exec = g_new(ExecSender, 1);
    *exec = (ExecSender){{start, finished, exec_free}, loop, command, environment, timeout};
    return &exec->sender;
}
