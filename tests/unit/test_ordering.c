// What the tasks of a shared run wait for, on seeded random graphs, against a search of all sets of steps.
#include "engine/workspace/ordering.h"
#include "random_plans.h"

#define SEEDS 1500
#define MOST_NODES 10

typedef struct {
    guint count;
    guint after[MOST_NODES]; // by step: a bit for each that it waits for, however indirectly
} Order;

static Order order_of(const GPtrArray *waits)
{
    Order order = {waits->len};
    for (guint pass = 0; pass < waits->len; pass++)
        for (guint i = 0; i < waits->len; i++)
            FOR_EACH (const Step, other, (GPtrArray *)waits->pdata[i])
                order.after[i] |= 1U << other->index | order.after[other->index];
    return order;
}

// The largest number of steps of which none waits for another.
static guint width_of(const Order *order)
{
    guint widest = 0;
    for (guint set = 1; set < 1U << order->count; set++) {
        guint size = 0, awaited = 0;
        for (guint i = 0; i < order->count; i++) {
            size += set >> i & 1;
            awaited |= set >> i & 1 ? order->after[i] : 0;
        }
        if (!(awaited & set))
            widest = MAX(widest, size);
    }
    return widest;
}

static void check_ordering(guint32 seed)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    g_autoptr(Plan) plan = random_plan(chance, MOST_NODES);
    Millis durations[MOST_NODES];
    guint round = 0, jobs = (guint)g_rand_int_range(chance, 1, 6);
    FOR_EACH (Step, step, plan->steps) {
        round += one_in(chance, 12);
        step->round = round;
        durations[step->index] = g_rand_int_range(chance, 0, 100);
    }
    g_autoptr(GPtrArray) unlimited = ordering_link(plan->steps, durations, 0, false);
    g_autoptr(GPtrArray) limited = ordering_link(plan->steps, durations, jobs, one_in(chance, 2));
    Order free_order = order_of(unlimited), order = order_of(limited);

    FOR_EACH (const Step, step, plan->steps) {
        guint required = 0;
        FOR_EACH (const Step, other, plan->steps)
            if (needs_at_all(step, other) || other->round < step->round)
                required |= 1U << other->index;
        g_assert_cmphex(free_order.after[step->index], ==, required);
        g_assert_cmphex(order.after[step->index] & required, ==, required);
        g_assert_false(order.after[step->index] >> step->index & 1);
        // An edge is added only if it is needed.
        if (width_of(&free_order) <= jobs)
            g_assert_cmphex(order.after[step->index], ==, required);
    }
    g_assert_cmpuint(width_of(&order), <=, jobs);
}

static void test_it_keeps_the_needs_and_the_limit_and_adds_nothing_needless(void)
{
    for (guint32 seed = 0; seed < SEEDS; seed++)
        check_ordering(seed);
}

static void test_the_longest_step_gets_a_lane_to_itself(void)
{
    const Millis durations[] = {10, 10, 10, 30};
    g_autoptr(Plan) plan = plan_new();
    for (int i = 0; i < (int)G_N_ELEMENTS(durations); i++)
        add_node(plan, i, true);
    g_autoptr(GPtrArray) waits = ordering_link(plan->steps, durations, 2, false);
    Order order = order_of(waits);
    const guint expected[] = {0, 0x1, 0x3, 0};
    g_assert_cmpmem(order.after, sizeof expected, expected, sizeof expected);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ordering/needs-and-limit", test_it_keeps_the_needs_and_the_limit_and_adds_nothing_needless);
    g_test_add_func("/ordering/longest-first", test_the_longest_step_gets_a_lane_to_itself);
    return g_test_run();
}
