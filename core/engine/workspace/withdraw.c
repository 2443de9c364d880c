#include "engine/workspace/withdraw.h"

#include "api/runs.h"
#include "base/text.h"

// The server is given this long to act on a timeout itself.
#define TIMEOUT_GRACE (5 * SECOND)

// How far we have got with a task that was waiting.
typedef enum {
    CANCEL_NOT_SENT = 1,
    CANCEL_SENT_WHILE_BLOCKED, // a workspace may refuse or ignore that
    CANCEL_SENT_WHILE_STARTING,
} CancelProgress;

struct Withdrawal {
    Api *api;
    GHashTable *waiting;   // CancelProgress, by task key
    GHashTable *deadlines; // Millis, by the run id of each attempt that was seen running; NEVER once it is cancelled
    GPtrArray *calls;      // Call; the next status tells what they came to
};

Withdrawal *withdrawal_new(Api *api)
{
    Withdrawal *withdrawal = g_new(Withdrawal, 1);
    *withdrawal = (Withdrawal){
        .api = api,
        .waiting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .deadlines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .calls = g_ptr_array_new_with_free_func((GDestroyNotify)call_free),
    };
    return withdrawal;
}

void withdrawal_free(Withdrawal *withdrawal)
{
    g_hash_table_unref(withdrawal->waiting);
    g_hash_table_unref(withdrawal->deadlines);
    g_ptr_array_unref(withdrawal->calls);
    g_free(withdrawal);
}

bool withdrawal_covers(const Withdrawal *withdrawal, const char *key)
{
    return g_hash_table_contains(withdrawal->waiting, key);
}

static bool is_blocked(const cJSON *task)
{
    return streq(run_state(task), "BLOCKED");
}

// Only such a task needs a request of its own: the server ends those that wait for it, or for one that has failed.
static bool is_next_in_line(const cJSON *task, GHashTable *tasks)
{
    const cJSON *dependency;
    cJSON_ArrayForEach (dependency, json_get(task, "depends_on")) {
        const cJSON *other = g_hash_table_lookup(tasks, json_text_or(dependency, "task_key", ""));
        if (is_blocked(other) || (run_has_ended(other) && !run_succeeded(other)))
            return false;
    }
    return true;
}

static void cancel(Withdrawal *withdrawal, const cJSON *task)
{
    g_auto(RunWork) work = {0};
    run_work_init(&work, json_int(task, "run_id"));
    Request request = {"POST", work.work.cancel_path, .json = work.body, .resend_safe = true, .retry = RETRY_LONG};
    g_ptr_array_add(withdrawal->calls, api_start(withdrawal->api, &request));
}

static void cancel_waiting(Withdrawal *withdrawal, const char *key, const cJSON *task, CancelProgress progress)
{
    cancel(withdrawal, task);
    g_hash_table_insert(withdrawal->waiting, g_strdup(key), GINT_TO_POINTER(progress));
}

void withdrawal_advance(Withdrawal *withdrawal, GHashTable *tasks)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, tasks);
    void *key, *task;
    while (g_hash_table_iter_next(&all, &key, &task)) {
        if (is_blocked(task) && !withdrawal_covers(withdrawal, key))
            g_hash_table_insert(withdrawal->waiting, g_strdup(key), GINT_TO_POINTER(CANCEL_NOT_SENT));
        int progress = GPOINTER_TO_INT(g_hash_table_lookup(withdrawal->waiting, key));
        if (!progress || !json_int(task, "run_id"))
            continue;
        if (is_blocked(task) && progress == CANCEL_NOT_SENT && is_next_in_line(task, tasks))
            cancel_waiting(withdrawal, key, task, CANCEL_SENT_WHILE_BLOCKED);
        else if (text_in(run_state(task), "PENDING QUEUED") && progress != CANCEL_SENT_WHILE_STARTING)
            cancel_waiting(withdrawal, key, task, CANCEL_SENT_WHILE_STARTING);
    }
}

void withdrawal_watch_time(Withdrawal *withdrawal, const cJSON *task, Millis timeout)
{
    const char *id = json_text_or(task, "run_id", NULL);
    if (!id || !streq(run_state(task), "RUNNING"))
        return;
    Millis *deadline = g_hash_table_lookup(withdrawal->deadlines, id);
    if (!deadline) {
        deadline = g_new(Millis, 1);
        *deadline = clock_now() + timeout + TIMEOUT_GRACE;
        g_hash_table_insert(withdrawal->deadlines, g_strdup(id), deadline);
    }
    if (clock_now() >= *deadline) {
        cancel(withdrawal, task);
        *deadline = NEVER;
    }
}

bool withdrawal_found_overdue(const Withdrawal *withdrawal, const cJSON *task)
{
    const Millis *deadline = g_hash_table_lookup(withdrawal->deadlines, json_text_or(task, "run_id", ""));
    return deadline && *deadline == NEVER;
}
