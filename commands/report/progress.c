#include "report/progress.h"

#include "base/each.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "run/dispatch/scheduler.h"

#define MOST_SHOWN 8

// In a run of many steps, those that have not started are waiting for the others.
static bool is_running(const Attempt *attempt)
{
    return attempt->outcome.status == STATUS_SUBMITTED && (attempt->position == 0 || attempt->outcome.started_at);
}

static Millis age_of(const Attempt *attempt)
{
    Millis began = attempt->position == 0 ? attempt->submission->submitted_at : attempt->outcome.started_at;
    return MAX(clock_epoch() - began, 0);
}

static bool is_to_come(Status status)
{
    return status == STATUS_PLANNED || status == STATUS_SUBMITTED;
}

static Millis time_left_of(const Attempt *attempt)
{
    if (!is_to_come(attempt->outcome.status))
        return 0;
    return MAX(attempt->expected - (is_running(attempt) ? age_of(attempt) : 0), 0);
}

// It takes the longest path or the work shared among the jobs, whichever is more. 0 if some history is lacking.
static Millis time_left(const Invocation *invocation, int jobs)
{
    g_autofree Millis *paths = remaining_paths(invocation, time_left_of);
    Millis longest = 0, total = 0;
    FOR_EACH (const Attempt, attempt, invocation->attempts) {
        if (is_to_come(attempt->outcome.status) && !attempt->expected)
            return 0;
        longest = MAX(longest, paths[attempt->step->position]);
        total += time_left_of(attempt);
    }
    return MAX(longest, total / jobs);
}

// The age comes first, so that a narrow window clips the name and not it.
static void append_attempt(GString *status, const Attempt *attempt, bool on_own_line)
{
    g_autofree char *age = format_duration(age_of(attempt) / SECOND * SECOND),
                    *expected = format_duration(attempt->expected);
    g_autofree char *name = text_one_line(attempt->step->id, 200);
    g_autofree char *waiting = attempt->waiting ? text_one_line(attempt->waiting, 200) : NULL;
    if (on_own_line)
        g_string_append_printf(status, "\n%8s  %s", age, name);
    else
        g_string_append_printf(status, "; %s for %s", name, age);
    if (waiting)
        g_string_append_printf(status, " (%s)", waiting);
    else if (attempt->expected)
        g_string_append_printf(status, " (usually %s)", expected);
}

void progress_show(User *user, const Invocation *invocation, int jobs)
{
    guint all = invocation->attempts->len, running = 0;
    g_autoptr(GString) status = g_string_new(NULL);
    g_string_printf(status, "%u/%u done", all - invocation_count(invocation, is_to_come), all);
    Millis left = time_left(invocation, jobs);
    g_autofree char *estimate = format_duration(left);
    if (left >= SECOND)
        g_string_append_printf(status, ", about %s left", estimate);
    bool redraws = terminal_redraws();
    FOR_EACH (const Attempt, attempt, invocation->attempts)
        if (is_running(attempt) && running++ < MOST_SHOWN)
            append_attempt(status, attempt, redraws);
    if (running > MOST_SHOWN)
        g_string_append_printf(status, "%sand %u more", redraws ? "\n          " : "; ", running - MOST_SHOWN);
    user_status(user, "%s", status->str);
}
