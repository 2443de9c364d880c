#include "base/process.h"

#include <glib.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

void leave_session(void *unused G_GNUC_UNUSED)
{
    setsid();
}

void kill_session(pid_t child)
{
    kill(-child, SIGKILL);
    waitpid(child, NULL, 0);
}
