// The dispatcher and the verdict on seeded random plans, with an engine that fails, refuses and loses runs at random.
#include "base/error.h"
#include "random_plans.h"
#include "run/dispatch/dispatch.h"
#include "run/verdict.h"

#define SEEDS 1500
#define MOST_RANDOM_STEPS 10

typedef struct {
    Engine engine;
    GRand *chance;
    Loop *loop;
    const Invocation *invocation;
    const RunOptions *options;
    guint active;
    guint executions[MOST_RANDOM_STEPS];
    bool succeeded[MOST_RANDOM_STEPS];
    bool has_lost_a_run, was_signalled;
} RandomEngine;

static void check_may_start(const RandomEngine *self, const Step *step)
{
    g_assert_false(self->succeeded[step->index]);
    g_assert_cmpuint(self->executions[step->index], <=, step->retries);
    FOR_EACH (const Step, other, self->invocation->plan->steps)
        g_assert_true(self->succeeded[other->index] || !needs_at_all(step, other));
}

static Run *open_run(Engine *engine, const Invocation *invocation G_GNUC_UNUSED, const Submission *submission,
                     Sending sending G_GNUC_UNUSED)
{
    RandomEngine *self = (RandomEngine *)engine;
    g_assert_false(self->was_signalled && !loop_interrupted(self->loop, NULL));
    g_assert_cmpuint(self->active, <, self->options->jobs);
    const Step *step = submission_first_step(submission);
    check_may_start(self, step);
    Run *run = g_new(Run, 1);
    run_init(run, submission);
    if (one_in(self->chance, 40)) {
        run_finish(run, RUN_REFUSED, g_error_new_literal(ERROR_DOMAIN, ERROR_REFUSED, "no"));
        return run;
    }
    run->id = 1;
    run->state = RUN_ACTIVE;
    self->active++;
    self->executions[step->index]++;
    return run;
}

static void end_step(RandomEngine *self, Run *run)
{
    const Step *step = submission_first_step(run->submission);
    Status status = one_in(self->chance, 6) ? STATUS_FAILED : STATUS_SUCCEEDED;
    run->steps[0].outcome.status = run->stop ? run->stop : status;
    run->steps[0].output_is_coming = true;
    self->succeeded[step->index] = run->steps[0].outcome.status == STATUS_SUCCEEDED;
    self->active--;
}

static void poll_run(Engine *engine, Run *run)
{
    RandomEngine *self = (RandomEngine *)engine;
    loop_wake_at(self->loop, 0);
    if (!self->was_signalled && one_in(self->chance, 150)) {
        self->was_signalled = true;
        loop_interrupt(self->loop);
    }
    if (g_rand_boolean(self->chance))
        return;
    if (run->steps[0].output_is_coming) {
        run->steps[0].output_is_coming = false;
        run_finish(run, RUN_ENDED, NULL);
    } else if (one_in(self->chance, 60)) {
        self->has_lost_a_run = true;
        self->active--;
        run_finish(run, RUN_LOST, g_error_new_literal(ERROR_DOMAIN, ERROR_UNKNOWN, "lost"));
    } else {
        end_step(self, run);
    }
}

static void close_run(Engine *engine G_GNUC_UNUSED, Run *run)
{
    run_clear(run);
    g_free(run);
}

// What the exit code promises, held against what the engine has executed.
static void check_exit_code(const RandomEngine *self, int code, bool was_interrupted)
{
    guint executions = 0, successes = 0, count = self->invocation->attempts->len;
    for (guint i = 0; i < count; i++) {
        executions += self->executions[i];
        successes += self->succeeded[i];
    }
    if (was_interrupted)
        g_assert_cmpint(code, ==, 128);
    else if (self->has_lost_a_run)
        g_assert_cmpint(code, ==, 4);
    else if (successes == count)
        g_assert_cmpint(code, ==, 0);
    else
        g_assert_cmpint(code, ==, executions > 0 ? 1 : 3);
}

static void check_dispatch(Loop *loop, guint32 seed)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    g_autoptr(Invocation) invocation = invocation_new();
    Plan *plan = random_plan(chance, MOST_RANDOM_STEPS);
    FOR_EACH (Step, step, plan->steps)
        step->retries = g_rand_int_range(chance, 0, 3);
    invocation_set_plan(invocation, plan, NULL);
    RunOptions options = {.jobs = g_rand_int_range(chance, 1, 5), .keep_going = g_rand_boolean(chance)};
    RandomEngine engine = {
        {.open_run = open_run, .poll_run = poll_run, .close_run = close_run}, chance, loop, invocation, &options};
    User silent = {0};
    Execution execution = {&(Context){loop, &silent}, invocation, &engine.engine};

    g_autoptr(GError) interruption = NULL;
    dispatch(&execution, &options, &(Sources){0}, &interruption);
    g_autoptr(GError) problem = execution.problem;
    loop_acknowledge(loop);
    g_assert_cmpuint(engine.active, ==, 0);
    Circumstances circumstances = {interruption ? interruption : problem, execution.has_run};
    g_autoptr(GError) verdict = verdict_of(invocation, &circumstances);
    check_exit_code(&engine, error_exit_code(verdict, 0), interruption != NULL);
    FOR_EACH (const Attempt, attempt, invocation->attempts)
        g_assert_cmpint(attempt->outcome.status == STATUS_SUCCEEDED, ==, engine.succeeded[attempt->step->index]);
}

static void test_nothing_runs_early_or_twice_and_the_exit_code_is_true(void)
{
    g_autoptr(Loop) loop = loop_new();
    for (guint32 seed = 0; seed < SEEDS; seed++)
        check_dispatch(loop, seed);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/dispatch/promises", test_nothing_runs_early_or_twice_and_the_exit_code_is_true);
    return g_test_run();
}
