// How long a failing request is tried, under each policy.
#include "net/retry.h"

// More than the attempts that are made whatever the time.
#define MANY 10

static void test_each_policy_has_its_limit(void)
{
    static const struct {
        Retry retry;
        Millis unreachable, in_doubt, throttled;
    } limits[] = {
        {RETRY_BRIEFLY, 6 * SECOND, 6 * SECOND, MINUTE},
        {RETRY_FOR_A_MINUTE, MINUTE, MINUTE, MINUTE},
        {RETRY_LONG_ONCE_REACHED, 6 * SECOND, 10 * MINUTE, 10 * MINUTE},
        {RETRY_LONG, 10 * MINUTE, 10 * MINUTE, 10 * MINUTE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        Retry retry = limits[i].retry;
        g_assert_cmpint(retry_limit(retry, &(Failures){0}), ==, limits[i].unreachable);
        g_assert_cmpint(retry_limit(retry, &(Failures){.reached = true}), ==, limits[i].in_doubt);
        g_assert_cmpint(retry_limit(retry, &(Failures){.reached = true, .throttled = true}), ==, limits[i].throttled);
    }
}

static void test_a_pause_beyond_the_limit_is_not_sat_out(void)
{
    Failures first = {.count = 1, .first_at = clock_now(), .throttled = true, .reached = true};
    g_assert_false(retry_is_worthwhile(RETRY_BRIEFLY, &first, 5 * MINUTE, true));
    g_assert_true(retry_is_worthwhile(RETRY_LONG, &first, 5 * MINUTE, true));
    g_assert_false(retry_is_worthwhile(RETRY_LONG, &first, HOUR, true));
}

static void test_slow_failures_still_get_a_few_attempts(void)
{
    Failures failures = {.count = 1, .first_at = clock_now() - HOUR};
    g_assert_true(retry_is_worthwhile(RETRY_BRIEFLY, &failures, SECOND, false));
    failures.count = 3;
    g_assert_false(retry_is_worthwhile(RETRY_BRIEFLY, &failures, SECOND, false));
    g_assert_true(retry_is_worthwhile(RETRY_BRIEFLY, &failures, SECOND, true));
    failures.count = MANY;
    g_assert_false(retry_is_worthwhile(RETRY_BRIEFLY, &failures, SECOND, true));
}

static void test_pauses_grow_to_a_limit_unless_the_server_asks_for_more(void)
{
    g_assert_cmpint(retry_delay(&(Failures){.count = 1}, NULL), <, retry_delay(&(Failures){.count = 2}, NULL));
    g_assert_cmpint(retry_delay(&(Failures){.count = 1000}, NULL), <=, 10 * SECOND);
    g_assert_cmpint(retry_delay(&(Failures){.count = 1}, "30"), ==, 30 * SECOND);
    g_assert_cmpint(retry_delay(&(Failures){.count = 1}, "soon"), <, SECOND);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/retry/limits", test_each_policy_has_its_limit);
    g_test_add_func("/retry/long-pause", test_a_pause_beyond_the_limit_is_not_sat_out);
    g_test_add_func("/retry/slow-failures", test_slow_failures_still_get_a_few_attempts);
    g_test_add_func("/retry/pauses", test_pauses_grow_to_a_limit_unless_the_server_asks_for_more);
    return g_test_run();
}
