#include "report/progress.h"

#include "base/each.h"
#include "base/text.h"
#include "cli/terminal.h"
#include "run/scheduler.h"

#define MOST_SHOWN 8

// The first notebook of a single run may be as old as the run; the others wait for it.
static bool is_running(const Task *task)
{
    if (task->status != STATUS_SUBMITTED)
        return false;
    FOR_EACH (const Task, need, task->needs)
        if (need->status == STATUS_SUBMITTED)
            return false;
    return true;
}

static Millis age_of(const Task *task)
{
    Millis began = task->submitted_at;
    FOR_EACH (const Task, need, task->needs)
        began = MAX(began, need->finished_at);
    return MAX(clock_epoch() - began, 0);
}

static bool is_to_come(Status status)
{
    return status == STATUS_PLANNED || status == STATUS_SUBMITTED;
}

static Millis time_left_of(const Task *task)
{
    return is_to_come(task->status) ? MAX(task->usual - (is_running(task) ? age_of(task) : 0), 0) : 0;
}

// It takes the longest path or the work shared among the jobs, whichever is more. 0 if some history is lacking.
static Millis time_left(const Invocation *invocation)
{
    g_autofree Millis *paths = remaining_paths(invocation->tasks, time_left_of);
    Millis longest = 0, total = 0;
    FOR_EACH (const Task, task, invocation->tasks) {
        if (is_to_come(task->status) && !task->usual)
            return 0;
        longest = MAX(longest, paths[task->index]);
        total += time_left_of(task);
    }
    return MAX(longest, total / invocation->jobs);
}

// The age comes first, so that a narrow window clips the name and not it.
static void append_task(GString *status, const Task *task, bool on_own_line)
{
    g_autofree char *age = format_duration(age_of(task) / SECOND * SECOND), *usual = format_duration(task->usual);
    g_autofree char *name = text_one_line(task->name, 200);
    g_autofree char *waiting = task->waiting ? text_one_line(task->waiting, 200) : NULL;
    if (on_own_line)
        g_string_append_printf(status, "\n%8s  %s", age, name);
    else
        g_string_append_printf(status, "; %s for %s", name, age);
    if (waiting)
        g_string_append_printf(status, " (%s)", waiting);
    else if (task->usual)
        g_string_append_printf(status, " (usually %s)", usual);
}

void progress_show(User *user, const Invocation *invocation)
{
    guint all = invocation->tasks->len, running = 0;
    g_autoptr(GString) status = g_string_new(NULL);
    g_string_printf(status, "%u/%u done", all - invocation_count(invocation, is_to_come), all);
    Millis left = time_left(invocation);
    g_autofree char *estimate = format_duration(left);
    if (left >= SECOND)
        g_string_append_printf(status, ", about %s left", estimate);
    bool redraws = terminal_redraws();
    FOR_EACH (const Task, task, invocation->tasks)
        if (is_running(task) && running++ < MOST_SHOWN)
            append_task(status, task, redraws);
    if (running > MOST_SHOWN)
        g_string_append_printf(status, "%sand %u more", redraws ? "\n          " : "; ", running - MOST_SHOWN);
    user_status(user, "%s", status->str);
}
