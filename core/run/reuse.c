#include "run/reuse.h"

#include "api/workspace.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

#define WITHOUT_RESUME "--resume keeps the parameters: restore them, or leave out --resume to run everything afresh."

cJSON *resume_parameters(const Invocation *earlier, const cJSON *given, GError **error)
{
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, given) {
        const cJSON *recorded = cJSON_GetObjectItemCaseSensitive(earlier->parameters, parameter->string);
        if (!recorded)
            return fail_null(error, ERROR_USAGE, "invocation %s had no --param %s. " WITHOUT_RESUME, earlier->id,
                             parameter->string);
        if (cJSON_IsString(recorded) && !streq(recorded->valuestring, parameter->valuestring))
            return fail_null(error, ERROR_USAGE, "invocation %s had --param %s=%s. " WITHOUT_RESUME, earlier->id,
                             parameter->string, recorded->valuestring);
    }
    g_autoptr(cJSON) parameters = cJSON_Duplicate(earlier->parameters, true);
    json_merge(parameters, given);
    cJSON_ArrayForEach (parameter, parameters)
        if (!cJSON_IsString(parameter))
            return fail_null(error, ERROR_USAGE, "--param %s held a credential, so it was not recorded. Give it again.",
                             parameter->string);
    return g_steal_pointer(&parameters);
}

static bool needs_are_reused(const Task *task)
{
    FOR_EACH (const Task, need, task->needs)
        if (need->status != STATUS_REUSED)
            return false;
    return true;
}

static bool is_success_like(const cJSON *attempt, const Task *task)
{
    return text_in(json_text(attempt, "status"), "succeeded reused") &&
           json_is(attempt, "parameters", task->parameters_digest);
}

static void carry_over(Task *task, const Task *before, const Invocation *earlier, const Index *index)
{
    g_autoptr(cJSON) attempt = before ? task_write_attempt(before) : NULL;
    if (attempt)
        task_read_attempt(task, attempt);
    if (status_is_open(task->status))
        return;
    // Another command may have done the work since.
    const cJSON *latest = index_attempt(index, earlier->place, task->path);
    if (!status_is_success(task->status) && is_success_like(latest, task) && needs_are_reused(task) &&
        json_int(latest, "submitted_at") > MAX(task->submitted_at, earlier->started_at + earlier->lead))
        task_read_attempt(task, latest);
    if (status_is_success(task->status)) {
        task->status = STATUS_REUSED;
        return;
    }
    g_autofree char *token = g_steal_pointer(&task->token);
    task_reset(task);
    task->token = g_steal_pointer(&token);
}

bool resume_tasks(Invocation *invocation, const Invocation *earlier, const Index *index, bool changed, GError **error)
{
    g_autoptr(GHashTable) before = invocation_index(earlier), now = invocation_index(invocation);
    FOR_EACH (const Task, old, earlier->tasks) {
        const Task *task = g_hash_table_lookup(now, old->name);
        if (task && !streq(task->parameters_digest, old->parameters_digest))
            return fail(error, ERROR_USAGE, "the parameters of %s have changed since invocation %s. " WITHOUT_RESUME,
                        old->name, earlier->id);
        if (!task && status_is_open(old->status))
            return fail(error, ERROR_REFUSED,
                        "%s is still running, and is no longer in the plan. Use `databricks-run attach` or `cancel`.",
                        old->name);
    }
    g_autofree bool *redone = g_new0(bool, invocation->tasks->len);
    FOR_EACH (Task, task, invocation->tasks) {
        carry_over(task, g_hash_table_lookup(before, task->name), earlier, index);
        bool edited = task->status == STATUS_REUSED && task->ran_source && task->source_digest &&
                      !streq(task->ran_source, task->source_digest);
        if (edited && !changed)
            return fail(error, ERROR_REFUSED,
                        "%s has changed since it succeeded. Add --changed to run it again, with what follows from it.",
                        task->name);
        redone[task->index] = edited;
        FOR_EACH (const Task, need, task->needs)
            redone[task->index] |= redone[need->index];
        if (redone[task->index] && status_is_open(task->status))
            return fail(error, ERROR_REFUSED,
                        "%s is still running, and what it needs has changed. Use `databricks-run cancel` first.",
                        task->name);
        if (redone[task->index] && task->status == STATUS_REUSED)
            task_reset(task);
    }
    return true;
}

// The latest start and the latest end among a notebook and all that it needs; NEVER if one of them is to run now.
typedef struct {
    Millis submitted_at, finished_at;
} Latest;

void reuse_unchanged(Invocation *invocation, const Plan *plan, const Sources *sources, const Index *index)
{
    g_autoptr(GHashTable) latest_of = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH (Step, step, plan->graph) {
        Latest *latest = g_new0(Latest, 1);
        g_hash_table_insert(latest_of, step, latest);
        FOR_EACH (const Step, need, step->needs) {
            const Latest *theirs = g_hash_table_lookup(latest_of, need);
            latest->submitted_at = MAX(latest->submitted_at, theirs->submitted_at);
            latest->finished_at = MAX(latest->finished_at, theirs->finished_at);
        }
        if (!step->notebook)
            continue;
        g_autofree char *path = workspace_path(sources->root, step->notebook);
        const cJSON *attempt = index_attempt(index, invocation->place, path);
        Latest own = {json_int(attempt, "submitted_at"), json_int(attempt, "finished_at")};
        Task *task = step->index == NOT_SELECTED ? NULL : invocation->tasks->pdata[step->index];
        if (task && is_success_like(attempt, task) && task->source_digest && sources->files &&
            json_is(attempt, "ran_source", task->source_digest) && json_is(attempt, "ran_files", sources->files) &&
            own.submitted_at >= latest->submitted_at && own.finished_at >= latest->finished_at) {
            task_read_attempt(task, attempt);
            task->status = STATUS_REUSED;
        } else if (task) {
            own.submitted_at = NEVER;
        }
        latest->submitted_at = MAX(latest->submitted_at, own.submitted_at);
        latest->finished_at = MAX(latest->finished_at, own.finished_at);
    }
}
