#include "history/task.h"

#include "base/each.h"
#include "base/text.h"

#include <string.h>

static const char *const status_names[] = {"planned",  "submitted", "succeeded", "failed", "timed_out",
                                           "canceled", "skipped",   "reused",    "unknown"};

typedef struct {
    const char *key;
    size_t offset;
} Field;
// clang-format off
#define FIELD(name) {#name, offsetof(Task, name)}
// clang-format on
#define MEMBER(Type, task, field) G_STRUCT_MEMBER(Type, task, (field).offset)

static const Field texts[] = {FIELD(token),  FIELD(url),   FIELD(ran_source), FIELD(ran_files),
                              FIELD(result), FIELD(error), FIELD(trace),      FIELD(hint)};
static const Field numbers[] = {FIELD(attempts),    FIELD(run_id),     FIELD(submitted_at),
                                FIELD(finished_at), FIELD(started_at), FIELD(duration)};

Task *task_new(const char *name, const char *path, guint index)
{
    Task *task = g_new(Task, 1);
    *task = (Task){.name = g_strdup(name), .path = g_strdup(path), .index = index, .needs = g_ptr_array_new()};
    return task;
}

void task_reset(Task *task)
{
    gint64 attempts = task->attempts;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        text_assign(&MEMBER(char *, task, texts[i]), NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        MEMBER(gint64, task, numbers[i]) = 0;
    text_assign(&task->output, NULL);
    text_assign(&task->waiting, NULL);
    task->attempts = attempts;
    task->status = STATUS_PLANNED;
}

void task_free(Task *task)
{
    task_reset(task);
    run_settings_clear(&task->settings);
    g_ptr_array_unref(task->needs);
    g_free(task->name);
    g_free(task->path);
    g_free(task->barrier);
    g_free(task->parameters_digest);
    g_free(task->source_digest);
    g_free(task);
}

cJSON *task_write_attempt(const Task *task)
{
    cJSON *attempt = cJSON_CreateObject();
    json_set_text(attempt, "status", status_name(task->status));
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (MEMBER(gint64, task, numbers[i]))
            json_set_int(attempt, numbers[i].key, MEMBER(gint64, task, numbers[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        json_set_text(attempt, texts[i].key, MEMBER(char *, task, texts[i]));
    return attempt;
}

bool task_read_attempt(Task *task, const cJSON *attempt)
{
    bool sound = status_from_name(json_text(attempt, "status"), &task->status);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        text_assign(&MEMBER(char *, task, texts[i]), json_text(attempt, texts[i].key));
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        MEMBER(gint64, task, numbers[i]) = json_int(attempt, numbers[i].key);
    return sound && (task->token || !status_is_open(task->status));
}

char *parameters_digest(const cJSON *parameters)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    for (cJSON *member = cJSON_IsObject(parameters) ? parameters->child : NULL; member; member = member->next)
        g_ptr_array_add(members, member);
    g_ptr_array_sort(members, json_compare_keys);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    FOR_EACH (const cJSON, member, members) {
        const char *value = json_text_or(member, NULL, "");
        g_checksum_update(sum, (const guchar *)member->string, (gssize)strlen(member->string) + 1);
        g_checksum_update(sum, (const guchar *)value, (gssize)strlen(value) + 1);
    }
    return g_strdup(g_checksum_get_string(sum));
}

Run *run_new(const char *token)
{
    Run *run = g_new(Run, 1);
    *run = (Run){.token = token ? g_strdup(token) : g_uuid_string_random(), .tasks = g_ptr_array_new()};
    run->inherited = token != NULL;
    return run;
}

void run_free(Run *run)
{
    g_ptr_array_unref(run->tasks);
    g_clear_error(&run->error);
    g_free(run->token);
    g_free(run->url);
    g_free(run);
}

GPtrArray *runs_left_open(const GPtrArray *tasks)
{
    GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_autoptr(GHashTable) by_token = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Task, task, tasks) {
        if (!status_is_open(task->status))
            continue;
        Run *run = g_hash_table_lookup(by_token, task->token);
        if (!run) {
            run = run_new(task->token);
            run->id = task->run_id;
            run->url = g_strdup(task->url);
            run->submitted_at = task->submitted_at;
            g_hash_table_insert(by_token, run->token, run);
            g_ptr_array_add(runs, run);
        }
        task->status = STATUS_SUBMITTED;
        text_assign(&task->error, NULL);
        g_ptr_array_add(run->tasks, task);
    }
    return runs;
}

void run_close(Run *run, Status status, GError *error)
{
    FOR_EACH (Task, task, run->tasks) {
        task->collecting = false;
        if (task->status != STATUS_SUBMITTED)
            continue;
        task->status = status;
        if (error)
            text_assign(&task->error, error->message);
    }
    run->error = error;
    run->state = RUN_CLOSED;
}

const char *status_name(Status status)
{
    return status_names[status];
}

bool status_from_name(const char *name, Status *status)
{
    for (size_t i = 0; i < G_N_ELEMENTS(status_names); i++) {
        if (streq(name, status_names[i])) {
            *status = (Status)i;
            return true;
        }
    }
    return false;
}

bool status_is_success(Status status)
{
    return status == STATUS_SUCCEEDED || status == STATUS_REUSED;
}

bool status_is_failure(Status status)
{
    return status == STATUS_FAILED || status == STATUS_TIMED_OUT || status == STATUS_CANCELED;
}

bool status_is_open(Status status)
{
    return status == STATUS_SUBMITTED || status == STATUS_UNKNOWN;
}
