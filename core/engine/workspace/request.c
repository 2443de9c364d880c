#include "engine/workspace/request.h"

#include "base/each.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

// The API can't find a run by its token, so the name ends in the token's first characters.
#define TAG_FORMAT " [dbr-%.8s]"
#define ANY_TAG "* \\[dbr-????????]"

bool passthrough_load(const Settings *settings, Passthrough *passthrough, GError **error)
{
    return settings_object(settings, "submit", &passthrough->submit, error) &&
           settings_object(settings, "task", &passthrough->task, error);
}

void passthrough_clear(Passthrough *passthrough)
{
    cJSON_Delete(passthrough->submit);
    cJSON_Delete(passthrough->task);
}

char *task_key(const Task *task)
{
    static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_/";
    g_autofree char *key = g_strdelimit(g_strcanon(g_strdup(task->name), plain, '_'), "/", '-');
    if (strlen(key) <= 100 && !task->name[strspn(task->name, plain)])
        return g_steal_pointer(&key);
    g_autofree char *digest = text_digest(task->name);
    return g_strdup_printf("%.86s--%.12s", key, digest);
}

static void describe_task(const Task *task, const Passthrough *passthrough, cJSON *entry)
{
    const RunSettings *settings = &task->settings;
    g_autofree char *key = task_key(task);
    json_set_text(entry, "task_key", key);
    json_merge(entry, passthrough->task);
    json_set_text(entry, "notebook_task.notebook_path", task->path);
    json_set_text(entry, "notebook_task.source", "WORKSPACE");
    if (settings->parameters->child)
        json_set(entry, "notebook_task.base_parameters", cJSON_Duplicate(settings->parameters, true));
    json_set_text(entry, "existing_cluster_id", settings->compute.cluster);
    json_set(entry, "new_cluster", cJSON_Duplicate(settings->compute.new_cluster, true));
    json_set_int(entry, "timeout_seconds", settings->timeout / SECOND);
    // A retry by the server would run the notebook twice.
    json_set_int(entry, "max_retries", 0);
    if (settings->compute.serverless)
        json_set(entry, "disable_auto_optimization", cJSON_CreateTrue());
}

// The tasks of this run that a task needs, also by way of tasks that are not in it.
static GPtrArray *needs_within(const Task *task, GHashTable *members)
{
    GPtrArray *found = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GQueue queue = G_QUEUE_INIT;
    for (const Task *next = task; next; next = g_queue_pop_head(&queue)) {
        FOR_EACH (Task, need, next->needs) {
            if (!g_hash_table_add(seen, need))
                continue;
            if (g_hash_table_contains(members, need))
                g_ptr_array_add(found, need);
            else
                g_queue_push_tail(&queue, need);
        }
    }
    return found;
}

cJSON *submission_tasks(const GPtrArray *tasks, const Passthrough *passthrough, bool graph)
{
    cJSON *entries = cJSON_CreateArray();
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < tasks->len; i++) {
        cJSON *entry = json_append_object(entries);
        describe_task(tasks->pdata[i], passthrough, entry);
        g_autoptr(GPtrArray) needs = graph && i > 0 ? needs_within(tasks->pdata[i], members) : g_ptr_array_new();
        if (!graph && i > 0)
            g_ptr_array_add(needs, tasks->pdata[i - 1]);
        cJSON *depends_on = needs->len ? json_set(entry, "depends_on", cJSON_CreateArray()) : NULL;
        FOR_EACH (const Task, need, needs) {
            g_autofree char *key = task_key(need);
            json_set_text(json_append_object(depends_on), "task_key", key);
        }
        g_hash_table_add(members, tasks->pdata[i]);
    }
    return entries;
}

cJSON *submission_body(const Run *run, const char *label, const Passthrough *passthrough, bool graph)
{
    const Task *first = run->tasks->pdata[0];
    g_autofree char *more = run->tasks->len > 1 ? g_strdup_printf(" and %u more", run->tasks->len - 1) : NULL;
    g_autofree char *title =
        g_strconcat(json_text_or(passthrough->submit, "run_name", label), ": ", first->name, more, NULL);
    g_autofree char *short_title = text_one_line(title, 500);
    g_autofree char *name = g_strdup_printf("%s" TAG_FORMAT, short_title, run->token);
    cJSON *body = cJSON_CreateObject();
    json_merge(body, passthrough->submit);
    json_set_text(body, "run_name", name);
    json_set_text(body, "idempotency_token", run->token);
    json_set(body, "tasks", submission_tasks(run->tasks, passthrough, graph));
    return body;
}

bool submission_is_ours(const cJSON *run, const char *token)
{
    const char *name = json_text_or(run, "run_name", "");
    g_autofree char *tag = token ? g_strdup_printf(TAG_FORMAT, token) : NULL;
    return tag ? g_str_has_suffix(name, tag) : fnmatch(ANY_TAG, name, 0) == 0;
}
