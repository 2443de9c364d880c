// The scheduler on thousands of seeded random graphs.
#include "random_plans.h"
#include "run/dispatch/scheduler.h"

#define SEEDS 4000

static Attempt *attempt_of(const Invocation *invocation, const Step *step)
{
    return invocation->attempts->pdata[step->index];
}

static Invocation *random_invocation(GRand *chance)
{
    Invocation *invocation = invocation_new();
    invocation_set_plan(invocation, random_plan(chance, 16), NULL);
    FOR_EACH (Attempt, attempt, invocation->attempts) {
        attempt->expected = g_rand_int_range(chance, 0, 100);
        if (one_in(chance, 7))
            attempt_set_status(attempt, STATUS_REUSED, 0);
    }
    return invocation;
}

// The planned steps for which all that they need, however indirectly, has succeeded or, if `together`, is among them.
static GPtrArray *startable(const Invocation *invocation, bool together, guint most)
{
    GPtrArray *found = g_ptr_array_new();
    FOR_EACH (Step, step, invocation->plan->steps) {
        bool may_start = attempt_of(invocation, step)->outcome.status == STATUS_PLANNED && found->len < most;
        FOR_EACH (const Step, other, invocation->plan->steps) {
            bool is_done = status_is_success(attempt_of(invocation, other)->outcome.status);
            bool goes_along = together && g_ptr_array_find(found, other, NULL);
            if (may_start && !is_done && !goes_along && needs_at_all(step, other))
                may_start = false;
        }
        if (may_start)
            g_ptr_array_add(found, step);
    }
    return found;
}

static Status random_ending(GRand *chance)
{
    if (one_in(chance, 50))
        return STATUS_UNKNOWN;
    return one_in(chance, 12) ? STATUS_FAILED : STATUS_SUCCEEDED;
}

static void check_one_by_one(guint32 seed)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    g_autoptr(Invocation) invocation = random_invocation(chance);
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    guint jobs = (guint)g_rand_int_range(chance, 1, 6);
    bool keep_going = g_rand_boolean(chance), stopped = false;
    g_autoptr(Scheduler) scheduler = scheduler_new(invocation, jobs, keep_going);
    for (;;) {
        g_autoptr(GPtrArray) allowed = startable(invocation, false, G_MAXUINT);
        const Step *step = scheduler_next(scheduler);
        g_assert_cmpint(step != NULL, ==, !stopped && running->len < jobs && allowed->len > 0);
        if (step) {
            guint position;
            g_assert_true(g_ptr_array_find(allowed, step, &position));
            g_assert_true(jobs > 1 || position == 0);
            attempt_set_status(attempt_of(invocation, step), STATUS_SUBMITTED, 0);
            g_ptr_array_add(running, (Step *)step);
        } else if (running->len > 0) {
            step = g_ptr_array_remove_index(running, (guint)g_rand_int_range(chance, 0, (gint32)running->len));
            Status status = random_ending(chance);
            attempt_set_status(attempt_of(invocation, step), status, 0);
            stopped |= status == STATUS_UNKNOWN || (status == STATUS_FAILED && !keep_going);
            scheduler_settle(scheduler, step, status);
        } else {
            return;
        }
    }
}

static void test_it_starts_all_that_may_start_and_nothing_else(void)
{
    for (guint32 seed = 0; seed < SEEDS; seed++)
        check_one_by_one(seed);
}

static void check_together(guint32 seed)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    g_autoptr(Invocation) invocation = random_invocation(chance);
    guint most = (guint)g_rand_int_range(chance, 1, 8);
    g_autoptr(Scheduler) scheduler = scheduler_new(invocation, 1, true);
    for (;;) {
        g_autoptr(GPtrArray) expected = startable(invocation, true, most);
        g_autoptr(GPtrArray) chosen = scheduler_next_together(scheduler, &(StepChoice){most});
        g_assert_cmpmem(chosen->pdata, chosen->len * sizeof(Step *), expected->pdata, expected->len * sizeof(Step *));
        if (chosen->len == 0)
            return;
        // An engine may report them in any order.
        while (chosen->len > 0) {
            const Step *step =
                g_ptr_array_remove_index(chosen, (guint)g_rand_int_range(chance, 0, (gint32)chosen->len));
            Status status = one_in(chance, 12) ? STATUS_FAILED : STATUS_SUCCEEDED;
            attempt_set_status(attempt_of(invocation, step), STATUS_SUBMITTED, 0);
            attempt_set_status(attempt_of(invocation, step), status, 0);
            scheduler_settle(scheduler, step, status);
        }
    }
}

static void test_steps_go_together_if_they_wait_only_for_each_other(void)
{
    for (guint32 seed = 0; seed < SEEDS; seed++)
        check_together(seed);
}

static void test_the_longest_remaining_path_goes_first(void)
{
    const Millis durations[] = {50, 10, 45, 30};
    Plan *plan = plan_new();
    for (int i = 0; i < (int)G_N_ELEMENTS(durations); i++)
        add_node(plan, i, true);
    g_ptr_array_add(((Step *)plan->steps->pdata[2])->needs, plan->steps->pdata[1]);
    g_autoptr(Invocation) invocation = invocation_new();
    invocation_set_plan(invocation, plan, NULL);
    FOR_EACH (Attempt, attempt, invocation->attempts)
        attempt->expected = durations[attempt->step->index];

    g_autoptr(Scheduler) scheduler = scheduler_new(invocation, 8, false);
    const guint expected[] = {1, 0, 3};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const Step *next = scheduler_next(scheduler);
        g_assert_cmpuint(next->index, ==, expected[i]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/scheduler/starts-all-that-may-start", test_it_starts_all_that_may_start_and_nothing_else);
    g_test_add_func("/scheduler/together", test_steps_go_together_if_they_wait_only_for_each_other);
    g_test_add_func("/scheduler/longest-path-first", test_the_longest_remaining_path_goes_first);
    return g_test_run();
}
