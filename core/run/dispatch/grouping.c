#include "run/dispatch/grouping.h"

#include "base/each.h"
#include "base/error.h"

static bool two_have_the_same_new_cluster(const GPtrArray *steps)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const Step, step, steps)
        if (step->compute.new_cluster && !g_hash_table_add(seen, json_print(step->compute.new_cluster)))
            return true;
    return false;
}

static guint count_serverless(const GPtrArray *steps)
{
    guint count = 0;
    FOR_EACH (const Step, step, steps)
        count += step->compute.serverless;
    return count;
}

Grouping grouping_choose(const Plan *plan, const GPtrArray *steps, const RunOptions *options, bool has_saved_job)
{
    if (options->is_local)
        return (Grouping){GROUPING_SEPARATE_RUNS, "each notebook is a process of its own on this machine"};
    if (plan->is_declared)
        return (Grouping){GROUPING_SAVED_JOB, "that is our copy of the declared job"};
    if (options->separate_runs)
        return (Grouping){GROUPING_SEPARATE_RUNS, "that was asked for"};
    if (plan_is_one_run(plan))
        return (Grouping){has_saved_job ? GROUPING_SAVED_JOB : GROUPING_ONE_TIME_RUN, "the notebooks pass task values"};
    if (has_saved_job && two_have_the_same_new_cluster(steps))
        return (Grouping){GROUPING_SAVED_JOB, "its tasks can share one job cluster"};
    if (count_serverless(steps) > 1)
        return (Grouping){GROUPING_ONE_TIME_RUN, "serverless compute then starts only once"};
    if (options->single_run)
        return (Grouping){GROUPING_ONE_TIME_RUN, "that was asked for"};
    if (steps->len <= 1)
        return (Grouping){GROUPING_SEPARATE_RUNS, "there is no more than one notebook to run"};
    return (Grouping){GROUPING_SEPARATE_RUNS, "sharing a run would save no start of compute"};
}

static bool spans_rounds(const GPtrArray *steps)
{
    return ((const Step *)steps->pdata[0])->round != ((const Step *)steps->pdata[steps->len - 1])->round;
}

// Once the command has returned, nobody sends a second run, or cancels what waits after a failure.
static bool check_no_wait(const Plan *plan, const GPtrArray *steps, const RunOptions *options, GError **error)
{
    if (steps->len > MOST_TASKS_IN_A_RUN)
        return fail(error, ERROR_USAGE, "a run takes at most %d notebooks, and the plan has %u. Leave out --no-wait.",
                    MOST_TASKS_IN_A_RUN, steps->len);
    if (plan->is_declared)
        return !spans_rounds(steps) ||
               fail(error, ERROR_USAGE, "with --job, --each takes a run for each value. Leave out --no-wait.");
    if (spans_rounds(steps) && (plan_is_one_run(plan) || options->keep_going))
        return fail(error, ERROR_USAGE,
                    "with task values or --keep-going, --each may take more than one run. Leave out --no-wait.");
    if (options->jobs > 1 && !options->keep_going)
        return fail(error, ERROR_USAGE,
                    "with --no-wait and -j the server runs the graph, and it neither limits the notebooks at once nor "
                    "stops at a failure. Add --keep-going to accept that, or pass -j 1.");
    if (options->jobs == 1 && options->keep_going)
        return fail(error, ERROR_USAGE,
                    "with --no-wait the notebooks form a chain, which a failure ends. For --keep-going, add -j 2 to "
                    "send the graph instead.");
    return true;
}

static bool check_task_values(const Grouping *grouping, const GPtrArray *steps, GError **error)
{
    guint in_round = 0;
    const Step *previous = NULL;
    FOR_EACH (const Step, step, steps) {
        if (grouping->mode == GROUPING_SEPARATE_RUNS && step->value_sources->len > 0)
            return fail(error, ERROR_USAGE,
                        "%s reads a task value of %s, and that only works within one run. Leave out --separate-runs, "
                        "or the setting `separate_runs`.",
                        step->id, ((const Step *)step->value_sources->pdata[0])->id);
        in_round = previous && previous->round == step->round ? in_round + 1 : 1;
        if (in_round > MOST_TASKS_IN_A_RUN)
            return fail(error, ERROR_USAGE,
                        "the notebooks pass task values, which only works within one run, and a run takes at most %d. "
                        "Select fewer.",
                        MOST_TASKS_IN_A_RUN);
        previous = step;
    }
    return true;
}

bool grouping_check(const Grouping *grouping, const Plan *plan, const GPtrArray *steps, const RunOptions *options,
                    GError **error)
{
    if (!options->is_local && plan_is_one_run(plan) && !check_task_values(grouping, steps, error))
        return false;
    return !options->no_wait || steps->len <= 1 || check_no_wait(plan, steps, options, error);
}

cJSON *grouping_describe(const Grouping *grouping)
{
    static const char *const names[] = {
        [GROUPING_SEPARATE_RUNS] = "separate_runs",
        [GROUPING_ONE_TIME_RUN] = "one_time_run",
        [GROUPING_SAVED_JOB] = "saved_job",
    };
    cJSON *description = cJSON_CreateObject();
    json_set_text(description, "mode", names[grouping->mode]);
    json_set_text(description, "reason", grouping->reason);
    return description;
}
