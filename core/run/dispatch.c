#include "run/dispatch.h"

#include "api/follow.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "run/scheduler.h"

// How long a run may take to end once we have asked it to, when no signal is pressing.
#define STOP_PATIENCE MINUTE
// Wrappers such as timeout and sudo pass one signal on twice. This leaves time to send the cancels all the same.
#define ECHO_GRACE clock_from_wall(SECOND / 2)

// How far the runner has dealt with a task's attempt.
typedef enum { PHASE_RUNNING, PHASE_SETTLED, PHASE_FINISHED } Phase;

typedef struct {
    Run *run;
    Millis deadline; // for its timeout; once it is being stopped, for giving up
    bool announced;
} Flight;

typedef struct {
    const Context *context;
    Engine *engine;
    Invocation *invocation;
    Journal *journal;
    const RunnerOptions *options;
    Scheduler *scheduler;
    GPtrArray *flights;    // Flight
    Phase *phases;         // by task
    bool landed;           // some run may exist
    Millis interrupted_at; // or 0
    GError *problem;       // the first thing that kept a run from starting
} Runner;

static void emit(const Runner *runner, Event event, const Task *task)
{
    if (runner->options->mode != RUNNER_PEEK)
        runner->context->observe(runner->context->observer, event, runner->invocation, task);
}

// Without a record nothing more may start, but what is running is followed to its end.
static bool record(Runner *runner, const GPtrArray *tasks, bool durably)
{
    g_autoptr(GError) cause = NULL;
    if (journal_write_tasks(runner->journal, tasks, durably, &cause))
        return true;
    scheduler_halt(runner->scheduler);
    if (!runner->problem)
        runner->problem = g_steal_pointer(&cause);
    return false;
}

static void add_flight(Runner *runner, Run *run)
{
    // In a run of many tasks only the server knows when each one's time begins.
    Millis timeout = run->tasks->len == 1 && !runner->options->single_run && runner->options->mode == RUNNER_RUN
                         ? ((Task *)run->tasks->pdata[0])->settings.timeout
                         : 0;
    Millis spent = run->id ? MAX(clock_epoch() - run->submitted_at, 0) : 0;
    Flight *flight = g_new(Flight, 1);
    *flight = (Flight){run, timeout ? clock_now() + timeout - spent : NEVER};
    run->may_send = runner->options->mode == RUNNER_RUN;
    FOR_EACH (Task, task, run->tasks)
        runner->phases[task->index] = PHASE_RUNNING;
    g_ptr_array_add(runner->flights, flight);
}

static void remove_flight(Runner *runner, guint index)
{
    Flight *flight = g_ptr_array_steal_index(runner->flights, index);
    runner->engine->release(runner->engine, flight->run);
    run_free(flight->run);
    g_free(flight);
}

// Puts the intent on disk, and only then hands the run to the engine.
static void start(Runner *runner, Task *const *tasks, guint count)
{
    Run *run = run_new(tasks[0]->token);
    run->submitted_at = invocation_now(runner->invocation);
    for (guint i = 0; i < count; i++) {
        Task *task = tasks[i];
        task_reset(task);
        task->status = STATUS_SUBMITTED;
        task->attempts++;
        task->token = g_strdup(run->token);
        task->ran_source = g_strdup(task->source_digest);
        task->ran_files = g_strdup(runner->options->files);
        task->submitted_at = run->submitted_at;
        g_ptr_array_add(run->tasks, task);
    }
    add_flight(runner, run);
    if (!record(runner, run->tasks, true))
        run_close(run, STATUS_SKIPPED, g_error_copy(runner->problem));
}

static void start_what_is_ready(Runner *runner)
{
    if (!runner->options->single_run) {
        for (Task *task; (task = scheduler_next(runner->scheduler));)
            start(runner, &task, 1);
    } else if (runner->flights->len == 0 && !scheduler_halted(runner->scheduler)) {
        g_autoptr(GPtrArray) rest = g_ptr_array_new();
        FOR_EACH (Task, task, runner->invocation->tasks)
            if (task->status == STATUS_PLANNED)
                g_ptr_array_add(rest, task);
        if (rest->len)
            start(runner, (Task **)rest->pdata, rest->len);
    }
}

static bool will_retry(const Runner *runner, const Run *run, const Task *task)
{
    return (task->status == STATUS_FAILED || task->status == STATUS_TIMED_OUT) && !run->error && run->tasks->len == 1 &&
           task->settings.retries > 0 && !scheduler_halted(runner->scheduler);
}

static void settle(Runner *runner, const Run *run, Task *task)
{
    bool never_started = task->status == STATUS_SKIPPED && run->error;
    // The token is kept for as long as a run with it may turn up.
    if (never_started ? !run->inherited : task->status != STATUS_UNKNOWN)
        text_assign(&task->token, NULL);
    if (never_started && run->may_send && run->stop != STATUS_CANCELED) {
        task->status = STATUS_FAILED;
        if (!runner->problem)
            runner->problem = g_error_copy(run->error);
    } else if (never_started) {
        text_assign(&task->error, NULL);
    } else if (task->status != STATUS_UNKNOWN) {
        task->finished_at = invocation_now(runner->invocation);
    }
    runner->landed |= !never_started;
    if (!runner->options->single_run)
        scheduler_settle(runner->scheduler, task);
    else if (!status_is_success(task->status))
        scheduler_halt(runner->scheduler);
}

// Moves a task through its phases, and says whether there is something new to record.
static bool advance_task(Runner *runner, const Run *run, Task *task)
{
    Phase *phase = &runner->phases[task->index], before = *phase;
    if (*phase == PHASE_RUNNING && task->status != STATUS_SUBMITTED && !will_retry(runner, run, task)) {
        settle(runner, run, task);
        *phase = PHASE_SETTLED;
    }
    if (*phase == PHASE_SETTLED && !task->collecting) {
        emit(runner, EVENT_FINISHED, task);
        *phase = PHASE_FINISHED;
    }
    return *phase != before;
}

static void stop(Flight *flight, Status why, Millis patience)
{
    flight->deadline = MIN(flight->run->stop ? flight->deadline : NEVER, clock_now() + patience);
    flight->run->stop = flight->run->stop ? flight->run->stop : why;
}

static void give_up(Run *run)
{
    run_close(run, STATUS_UNKNOWN,
              g_error_new_literal(ERROR_DOMAIN, ERROR_UNKNOWN, "it was told to stop, but its end is not confirmed"));
}

static void advance_flight(Runner *runner, Flight *flight)
{
    Run *run = flight->run;
    if (run->state != RUN_CLOSED && loop_due(runner->context->loop, flight->deadline)) {
        if (run->stop)
            give_up(run);
        else
            stop(flight, STATUS_TIMED_OUT, STOP_PATIENCE);
    }
    if (run->state != RUN_CLOSED)
        runner->engine->advance(runner->engine, run);

    bool announce = !flight->announced && (run->url || run->state == RUN_ACTIVE);
    flight->announced |= announce;
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    FOR_EACH (Task, task, run->tasks) {
        bool news = task->run_id != run->id || !streq(task->url, run->url);
        if (news) {
            task->run_id = run->id;
            text_assign(&task->url, run->url);
        }
        if (announce)
            emit(runner, EVENT_STARTED, task);
        if (advance_task(runner, run, task) || news)
            g_ptr_array_add(changed, task);
    }
    record(runner, changed, false);
}

// Runs the task of a closed run again, if it is still waiting for that.
static void retry(Runner *runner, Task *task)
{
    if (runner->phases[task->index] != PHASE_RUNNING)
        return;
    emit(runner, EVENT_RETRYING, task);
    task->settings.retries--;
    text_assign(&task->token, NULL);
    runner->landed = true;
    start(runner, &task, 1);
}

static void cancel_all(Runner *runner, Millis patience)
{
    scheduler_halt(runner->scheduler);
    FOR_EACH (Flight, flight, runner->flights) {
        const Task *first = flight->run->tasks->pdata[0];
        if (!flight->run->stop &&
            ((Task *)flight->run->tasks->pdata[flight->run->tasks->len - 1])->status == STATUS_SUBMITTED)
            user_tell(runner->context->user, TONE_NOTE, "Cancelling %s%s %s", first->name,
                      flight->run->tasks->len > 1 ? " and the rest of its run" : "", first->url ? first->url : "");
        stop(flight, STATUS_CANCELED, patience);
    }
}

// Says whether to go on. The first interruption cancels, and the second ends the wait for that.
static bool heed_interruption(Runner *runner)
{
    while (loop_interrupted(runner->context->loop, NULL)) {
        bool first = !runner->interrupted_at;
        runner->interrupted_at = first ? clock_now() : runner->interrupted_at;
        if (runner->options->mode != RUNNER_RUN)
            return false;
        loop_acknowledge(runner->context->loop);
        cancel_all(runner, first ? CANCEL_GRACE : runner->interrupted_at + ECHO_GRACE - clock_now());
    }
    return true;
}

static bool has_more_to_follow(const Runner *runner)
{
    bool to_the_end = runner->options->mode != RUNNER_PEEK && !runner->options->no_wait;
    FOR_EACH (const Flight, flight, runner->flights) {
        bool known = flight->run->state == RUN_ACTIVE || (runner->options->no_wait && flight->run->url);
        if (to_the_end || flight->run->stop || !known)
            return true;
        FOR_EACH (const Task, task, flight->run->tasks)
            if (task->collecting)
                return true;
    }
    return false;
}

static void drive(Runner *runner)
{
    while (heed_interruption(runner)) {
        // A run that starts on the way is advanced in the same pass, so that its submit leaves at once.
        start_what_is_ready(runner);
        for (guint i = 0; i < runner->flights->len;) {
            Flight *flight = runner->flights->pdata[i];
            advance_flight(runner, flight);
            if (flight->run->state == RUN_CLOSED) {
                Task *first = flight->run->tasks->pdata[0];
                remove_flight(runner, i);
                retry(runner, first);
            } else {
                i++;
            }
            start_what_is_ready(runner);
        }
        if (!has_more_to_follow(runner))
            return;
        emit(runner, EVENT_TICK, NULL);
        loop_turn(runner->context->loop);
    }
}

static bool conclude(Runner *runner, GError **error)
{
    if (runner->interrupted_at)
        return fail(error, ERROR_INTERRUPTED, "interrupted");
    if (!runner->problem)
        return true;
    if (runner->landed && invocation_verdict(runner->invocation, NULL)) {
        user_tell(runner->context->user, TONE_WARNING, "%s", runner->problem->message);
        return true;
    }
    if (runner->landed)
        runner->problem->code = ERROR_FAILED;
    return fail_with(error, &runner->problem);
}

bool runner_run(const Context *context, Engine *engine, Invocation *invocation, Journal *journal,
                const RunnerOptions *options, GError **error)
{
    g_autoptr(Scheduler) scheduler = scheduler_new(invocation->tasks, (guint)invocation->jobs, options->keep_going);
    g_autoptr(GPtrArray) flights = g_ptr_array_new();
    g_autofree Phase *phases = g_new0(Phase, invocation->tasks->len);
    Runner runner = {context, engine, invocation, journal, options, scheduler, flights, phases};

    g_autoptr(GPtrArray) open = runs_left_open(invocation->tasks);
    runner.landed = open->len > 0;
    while (open->len)
        add_flight(&runner, g_ptr_array_steal_index(open, 0));
    if (options->mode != RUNNER_RUN)
        scheduler_halt(scheduler);
    if (options->mode == RUNNER_CANCEL)
        cancel_all(&runner, STOP_PATIENCE);

    drive(&runner);

    while (flights->len)
        remove_flight(&runner, 0);
    bool ok = conclude(&runner, error);
    g_clear_error(&runner.problem);
    return ok;
}
