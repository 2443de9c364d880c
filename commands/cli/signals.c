#include "cli/signals.h"

#include <signal.h>
#include <unistd.h>

static Loop *volatile interruptible;
static volatile sig_atomic_t first_signal;

static void on_signal(int number)
{
    if (number == SIGALRM)
        _exit(128 + first_signal);
    // After a second signal there is only the record to write. The alarm covers a process that is stuck.
    if (first_signal)
        alarm(1);
    else
        first_signal = number;
    if (interruptible)
        loop_interrupt(interruptible);
}

void signals_interrupt(Loop *loop)
{
    interruptible = loop;
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGALRM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) // as it is under nohup
        sigaction(SIGHUP, &action, NULL);
}

void signals_let_go(void)
{
    interruptible = NULL;
}

int signals_first(void)
{
    return first_signal;
}
