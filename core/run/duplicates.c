#include "run/duplicates.h"

#include "api/workspace.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "run/dispatch.h"

static bool refuse(const Task *task, const char *id, const char *more, GError **error)
{
    return fail(error, ERROR_REFUSED,
                "%s is already under way with the same parameters, in invocation %s%s%s\n"
                "Follow it with `databricks-run attach %s`, or stop it with `databricks-run cancel %s`.%s",
                task->name, id, task->url ? " " : "", task->url ? task->url : "", id, id, more);
}

bool guard_against_orphans(const Context *context, Engine *engine, const History *history, const Invocation *invocation,
                           GError **error)
{
    if (!guard_against_neighbours(history, invocation, error)) // their runs are no orphans
        return false;
    g_autoptr(Invocation) suspects = invocation_new();
    FOR_EACH (const Task, task, invocation->tasks) {
        const cJSON *attempt = index_attempt(history->index, invocation->place, task->path);
        if (task->status != STATUS_PLANNED || !text_in(json_text(attempt, "status"), "submitted unknown") ||
            !json_is(attempt, "parameters", task->parameters_digest) || json_is(attempt, "invocation", invocation->id))
            continue;
        Task *suspect = task_new(task->name, task->path, suspects->tasks->len);
        g_ptr_array_add(suspects->tasks, suspect);
        if (!task_read_attempt(suspect, attempt))
            task_reset(suspect);
    }
    if (!runner_run(context, engine, suspects, NULL, &(RunnerOptions){RUNNER_PEEK}, error))
        return false;
    FOR_EACH (const Task, suspect, suspects->tasks) {
        const char *id =
            json_text_or(index_attempt(history->index, invocation->place, suspect->path), "invocation", "");
        if (suspect->status == STATUS_SUBMITTED)
            return refuse(suspect, id, " If its command has died, add --resume to continue it.", error);
    }
    return true;
}

bool guard_against_neighbours(const History *history, const Invocation *invocation, GError **error)
{
    g_autoptr(GHashTable) ours = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Task, task, invocation->tasks)
        if (task->status == STATUS_PLANNED)
            g_hash_table_insert(ours, (char *)workspace_plain_path(task->path), task->parameters_digest);
    FOR_EACH (const Invocation, other, history->live) {
        if (streq(other->id, invocation->id) || !streq(other->place, invocation->place))
            continue;
        FOR_EACH (const Task, task, other->tasks)
            if ((task->status == STATUS_PLANNED || status_is_open(task->status)) &&
                streq(g_hash_table_lookup(ours, workspace_plain_path(task->path)), task->parameters_digest))
                return refuse(task, other->id, "", error);
    }
    return true;
}
