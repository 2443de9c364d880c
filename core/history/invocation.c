#include "history/invocation.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

Invocation *invocation_new(void)
{
    Invocation *invocation = g_new(Invocation, 1);
    *invocation = (Invocation){.started_at = clock_epoch(), .status = STATUS_SUBMITTED, .jobs = 1};
    invocation->tasks = g_ptr_array_new_with_free_func((GDestroyNotify)task_free);
    invocation->notes = g_ptr_array_new_with_free_func(g_free);
    return invocation;
}

void invocation_free(Invocation *invocation)
{
    g_free(invocation->id);
    g_free(invocation->env);
    g_free(invocation->profile);
    g_free(invocation->place);
    g_free(invocation->selection);
    g_free(invocation->scope);
    g_free(invocation->error);
    cJSON_Delete(invocation->parameters);
    cJSON_Delete(invocation->left_out);
    cJSON_Delete(invocation->compute);
    cJSON_Delete(invocation->deploy);
    g_ptr_array_unref(invocation->tasks);
    g_ptr_array_unref(invocation->notes);
    g_free(invocation);
}

Millis invocation_now(const Invocation *invocation)
{
    return clock_epoch() + invocation->lead;
}

guint invocation_count(const Invocation *invocation, bool (*counts)(Status status))
{
    guint count = 0;
    FOR_EACH (const Task, task, invocation->tasks)
        count += counts(task->status);
    return count;
}

GHashTable *invocation_index(const Invocation *invocation)
{
    GHashTable *by_name = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Task, task, invocation->tasks)
        g_hash_table_insert(by_name, task->name, task);
    return by_name;
}

bool invocation_verdict(const Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) failed = g_ptr_array_new();
    FOR_EACH (const Task, task, invocation->tasks) {
        if (status_is_failure(task->status))
            g_ptr_array_add(failed, task->name);
        else if (status_is_open(task->status) && task->run_id)
            g_ptr_array_add(open, g_strdup_printf("%s: run %" G_GINT64_FORMAT " %s", task->name, task->run_id,
                                                  task->url ? task->url : ""));
        else if (status_is_open(task->status))
            g_ptr_array_add(open, g_strdup_printf("%s: its submit may have arrived", task->name));
    }
    g_autofree char *names = open->len ? text_join(open, "\n  ", 20) : text_join(failed, ", ", 5);
    if (open->len)
        return fail(error, ERROR_UNKNOWN, "this may still be running:\n  %s", names);
    if (failed->len)
        return fail(error, ERROR_FAILED, "%s did not succeed", names);
    guint left = invocation->tasks->len - invocation_count(invocation, status_is_success);
    if (left)
        return fail(error, ERROR_FAILED, "%u notebook%s never ran", left, plural(left));
    return invocation->tasks->len || fail(error, ERROR_FAILED, "it ended before anything ran");
}

void invocation_end(Invocation *invocation, const GError *error)
{
    text_assign(&invocation->error, error ? error->message : NULL);
    if (!error) {
        guint done = invocation_count(invocation, status_is_success);
        invocation->status = invocation_count(invocation, status_is_open) ? STATUS_SUBMITTED
                             : done < invocation->tasks->len              ? STATUS_PLANNED
                                                                          : STATUS_SUCCEEDED;
        return;
    }
    invocation->status = error_is(error, ERROR_UNKNOWN)       ? STATUS_UNKNOWN
                         : error_is(error, ERROR_INTERRUPTED) ? STATUS_CANCELED
                                                              : STATUS_FAILED;
    FOR_EACH (Task, task, invocation->tasks)
        if (task->status == STATUS_PLANNED)
            task->status = STATUS_SKIPPED;
}

char *invocation_summary(const Invocation *invocation)
{
    guint all = invocation->tasks->len, open = invocation_count(invocation, status_is_open);
    bool handed_over = invocation->status == STATUS_SUBMITTED;
    g_autofree char *more = handed_over ? g_strdup_printf(", %u submitted", open) : g_strdup("");
    return g_strdup_printf("%s: %u notebook%s (%u ok, %u fail%s)", invocation->scope, all, plural(all),
                           invocation_count(invocation, status_is_success),
                           invocation_count(invocation, status_is_failure) + (handed_over ? 0 : open), more);
}

static void describe_task(const Task *task, cJSON *notebook)
{
    json_set_text(notebook, "name", task->name);
    json_set_text(notebook, "path", task->path);
    json_set_text(notebook, "status", status_name(task->status));
    cJSON *needs = json_set(notebook, "needs", cJSON_CreateArray());
    FOR_EACH (const Task, need, task->needs)
        cJSON_AddItemToArray(needs, cJSON_CreateString(need->name));
    json_set_text(notebook, "barrier", task->status == STATUS_PLANNED ? task->barrier : NULL);
    json_set(notebook, "run_id", task->run_id ? json_new_int(task->run_id) : NULL);
    json_set_text(notebook, "url", task->url);
    json_set(notebook, "attempts", task->attempts ? json_new_int(task->attempts) : NULL);
    json_set(notebook, "duration_ms", task->started_at && task->finished_at ? json_new_int(task->duration) : NULL);
    json_set_text(notebook, "result", task->result);
    json_set_text(notebook, "error", task->error);
    json_set_text(notebook, "trace", task->trace);
}

cJSON *invocation_describe(const Invocation *invocation)
{
    cJSON *document = cJSON_CreateObject();
    g_autofree char *started_at = format_time(invocation->started_at, true);
    json_set_text(document, "id", invocation->id);
    json_set_text(document, "env", invocation->env);
    json_set_text(document, "status", status_name(invocation->status));
    if (json_get(invocation->compute, "id")) {
        json_set_text(document, "cluster.id", json_text(invocation->compute, "id"));
        json_set_text(document, "cluster.name", json_text(invocation->compute, "name"));
    }
    json_set_text(document, "started_at", started_at);
    json_set_int(document, "duration_ms", invocation->duration);
    json_set_text(document, "error", invocation->error);
    cJSON *notebooks = json_set(document, "notebooks", cJSON_CreateArray());
    FOR_EACH (const Task, task, invocation->tasks)
        describe_task(task, json_append_object(notebooks));
    json_set(document, "left_out", cJSON_Duplicate(invocation->left_out, true));
    json_set(document, "notes",
             cJSON_CreateStringArray((const char *const *)invocation->notes->pdata, (int)invocation->notes->len));
    json_set(document, "deploy", cJSON_Duplicate(invocation->deploy, true));
    json_drop_empty(document);
    return document;
}
