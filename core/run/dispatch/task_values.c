#include "run/dispatch/task_values.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/declared/edges.h"

GPtrArray *task_values_missing_setters(const GPtrArray *steps)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH (Step, step, steps)
        g_hash_table_add(seen, step);
    GPtrArray *missing = g_ptr_array_new();
    FOR_EACH (const Step, step, steps)
        FOR_EACH (Step, setter, step->value_sources)
            if (g_hash_table_add(seen, setter))
                g_ptr_array_add(missing, setter);
    return missing;
}

static bool has_one_of(const Submission *submission, GHashTable *ids)
{
    FOR_EACH (const Attempt, attempt, submission->attempts)
        if (g_hash_table_contains(ids, attempt->step->id))
            return true;
    return false;
}

// The submission that started the latest run which one of the steps was in.
static const Submission *find_start(const Invocation *invocation, const GPtrArray *steps, GError **error)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Step, step, steps)
        g_hash_table_add(ids, step->id);
    for (guint i = invocation->submissions->len; i-- > 0;) {
        const Submission *submission = invocation->submissions->pdata[i];
        if (!has_one_of(submission, ids))
            continue;
        if (submission->kind == SUBMISSION_REPAIR && submission->was_not_allowed)
            return fail_null(error, ERROR_NOT_FOUND, "the workspace has refused to repair its run");
        if (submission->kind == SUBMISSION_ONE_TIME && submission->run_id)
            return fail_null(error, ERROR_NOT_FOUND, "it was a one-time run, which can't be repaired");
        if (submission->kind == SUBMISSION_JOB_RUN && submission->run_id)
            return submission;
    }
    return fail_null(error, ERROR_NOT_FOUND, "it was in another run");
}

// The run's tasks must be steps of the plan, and the steps to run must be among them.
static bool check_same_tasks(const cJSON *repair, const Plan *plan, const GPtrArray *steps, GError **error)
{
    guint round = ((const Step *)steps->pdata[0])->round;
    g_autoptr(GHashTable) planned = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Step, step, plan->steps)
        if (step->round == round)
            g_hash_table_add(planned, step->task_key);
    g_autoptr(GHashTable) in_run = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *task;
    cJSON_ArrayForEach (task, json_get(repair, "tasks")) {
        char *key = (char *)json_text_or(task, "task_key", "");
        if (!g_hash_table_contains(planned, key) && !streq(key, STAND_IN_KEY))
            return fail(error, ERROR_NOT_FOUND, "its run has a task %s, which the plan no longer has", key);
        g_hash_table_add(in_run, key);
    }
    FOR_EACH (const Step, step, steps)
        if (!g_hash_table_contains(in_run, step->task_key))
            return fail(error, ERROR_NOT_FOUND, "its run has no task for %s", step->id);
    return true;
}

// A setter that has succeeded in another command's run has left its values there.
static bool check_setters_ran_in(const Invocation *invocation, gint64 run_id, const GPtrArray *steps, GError **error)
{
    g_autoptr(GHashTable) attempts = invocation_attempts_by_id(invocation);
    g_autoptr(GPtrArray) setters = task_values_missing_setters(steps);
    FOR_EACH (const Step, setter, setters) {
        const Attempt *attempt = g_hash_table_lookup(attempts, setter->id);
        if (!attempt || attempt->run_id != run_id || !status_is_success(attempt->outcome.status))
            return fail(error, ERROR_NOT_FOUND, "it was in another run");
    }
    return true;
}

cJSON *task_values_find_repair(const Execution *execution, const Plan *plan, const GPtrArray *steps, GError **error)
{
    const Submission *start = find_start(execution->invocation, steps, error);
    if (!start || !check_setters_ran_in(execution->invocation, start->run_id, steps, error))
        return NULL;
    g_autoptr(cJSON) repair =
        execution->engine->examine_for_repair(execution->engine, execution->invocation, start, error);
    if (!repair || !check_same_tasks(repair, plan, steps, error))
        return NULL;
    return g_steal_pointer(&repair);
}

bool task_values_are_kept(const Execution *execution, const Plan *plan, const GPtrArray *steps, GError **error)
{
    if (execution->engine->examine_for_repair) {
        g_autoptr(cJSON) repair = task_values_find_repair(execution, plan, steps, error);
        return repair != NULL;
    }
    g_autoptr(GHashTable) succeeded = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Submission, submission, execution->invocation->submissions)
        FOR_EACH (const Attempt, attempt, submission->attempts)
            if (status_is_success(attempt->outcome.status))
                g_hash_table_add(succeeded, attempt->step->id);
    g_autoptr(GPtrArray) setters = task_values_missing_setters(steps);
    FOR_EACH (const Step, setter, setters)
        if (!g_hash_table_contains(succeeded, setter->id))
            return fail(error, ERROR_NOT_FOUND, "it was in another run");
    return true;
}
