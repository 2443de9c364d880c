#include "cli/signals.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#define CALLER_VARIABLE "DATABRICKS_RUN_CALLER"
// Not SIGTERM itself: it may come once for each thread of the caller, and must never count as a second signal.
#define CALLER_DIED SIGUSR1

static Loop *volatile interruptible;
static volatile sig_atomic_t first_signal;

static volatile sig_atomic_t loop_has_turned;

static void note_turn(void *data G_GNUC_UNUSED)
{
    loop_has_turned = true;
}

// After a second signal only the last cancels and the record are left to see to. An alarm each second ends the process
// if it is stuck, which it is not for as long as the loop turns.
static void watch_for_a_second(void)
{
    loop_has_turned = false;
    alarm(1);
}

static void on_signal(int number)
{
    if (number == SIGALRM) {
        if (!loop_has_turned)
            _exit(128 + first_signal);
        watch_for_a_second();
        return;
    }
    if (first_signal && number == CALLER_DIED)
        return;
    if (first_signal)
        watch_for_a_second();
    else
        first_signal = number == CALLER_DIED ? SIGTERM : number;
    if (interruptible)
        loop_interrupt(interruptible);
}

void signals_follow_caller(void)
{
    const char *caller = getenv(CALLER_VARIABLE);
    if (!caller)
        return;
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, CALLER_DIED);
#endif
    if (getppid() != g_ascii_strtoll(caller, NULL, 10)) // it has died already
        _exit(128 + SIGTERM);
    unsetenv(CALLER_VARIABLE); // what we start has another parent
}

void signals_interrupt(Loop *loop)
{
    interruptible = loop;
    loop_add_pump(loop, note_turn, NULL);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, hangup;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGQUIT, &action, NULL);
    sigaction(SIGALRM, &action, NULL);
    sigaction(CALLER_DIED, &action, NULL);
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
