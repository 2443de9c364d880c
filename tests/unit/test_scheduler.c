// The scheduler on thousands of seeded random graphs.
#include "base/each.h"
#include "run/scheduler.h"

static GPtrArray *random_tasks(GRand *chance)
{
    GPtrArray *tasks = g_ptr_array_new_with_free_func((GDestroyNotify)task_free);
    double density = g_rand_double(chance) * 0.4;
    for (guint i = 0, count = (guint)g_rand_int_range(chance, 1, 25); i < count; i++) {
        Task *task = task_new("task", "/task", i);
        task->usual = g_rand_int_range(chance, 0, 100);
        task->status = g_rand_double(chance) < 0.15 ? STATUS_REUSED : STATUS_PLANNED;
        FOR_EACH (Task, earlier, tasks)
            if (g_rand_double(chance) < density)
                g_ptr_array_add(task->needs, earlier);
        g_ptr_array_add(tasks, task);
    }
    return tasks;
}

// The tasks that could start: everything that they need, however indirectly, has succeeded.
static GPtrArray *startable(const GPtrArray *tasks)
{
    GPtrArray *found = g_ptr_array_new();
    g_autofree bool *blocked = g_new0(bool, tasks->len);
    FOR_EACH (Task, task, tasks) {
        FOR_EACH (const Task, need, task->needs)
            blocked[task->index] |= blocked[need->index] || !status_is_success(need->status);
        if (task->status == STATUS_PLANNED && !blocked[task->index])
            g_ptr_array_add(found, task);
    }
    return found;
}

static void check_schedule(guint32 seed)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    g_autoptr(GPtrArray) tasks = random_tasks(chance), running = g_ptr_array_new();
    guint jobs = (guint)g_rand_int_range(chance, 1, 6);
    bool keep_going = g_rand_boolean(chance), stopped = false;
    g_autoptr(Scheduler) scheduler = scheduler_new(tasks, jobs, keep_going);
    for (;;) {
        g_autoptr(GPtrArray) allowed = startable(tasks);
        Task *task = scheduler_next(scheduler);
        g_assert_cmpint(task != NULL, ==, !stopped && running->len < jobs && allowed->len > 0);
        if (task) {
            guint position;
            g_assert_true(g_ptr_array_find(allowed, task, &position));
            g_assert_true(jobs > 1 || position == 0);
            task->status = STATUS_SUBMITTED;
            g_ptr_array_add(running, task);
        } else if (running->len) {
            task = g_ptr_array_remove_index(running, (guint)g_rand_int_range(chance, 0, (gint32)running->len));
            double luck = g_rand_double(chance);
            task->status = luck < 0.02 ? STATUS_UNKNOWN : luck < 0.1 ? STATUS_FAILED : STATUS_SUCCEEDED;
            stopped |= task->status == STATUS_UNKNOWN || (task->status == STATUS_FAILED && !keep_going);
            scheduler_settle(scheduler, task);
        } else {
            return;
        }
    }
}

static void test_it_starts_all_that_may_start_and_nothing_else(void)
{
    for (guint32 seed = 0; seed < 5000; seed++)
        check_schedule(seed);
}

static void test_the_longest_remaining_path_goes_first(void)
{
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func((GDestroyNotify)task_free);
    const Millis usual[] = {50, 10, 45, 30};
    for (guint i = 0; i < G_N_ELEMENTS(usual); i++) {
        g_ptr_array_add(tasks, task_new("task", "/task", i));
        ((Task *)tasks->pdata[i])->usual = usual[i];
    }
    g_ptr_array_add(((Task *)tasks->pdata[2])->needs, tasks->pdata[1]);
    g_autoptr(Scheduler) scheduler = scheduler_new(tasks, 8, false);
    const guint expected[] = {1, 0, 3};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const Task *next = scheduler_next(scheduler);
        g_assert_cmpuint(next->index, ==, expected[i]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/scheduler/starts-all-that-may-start", test_it_starts_all_that_may_start_and_nothing_else);
    g_test_add_func("/scheduler/longest-path-first", test_the_longest_remaining_path_goes_first);
    return g_test_run();
}
