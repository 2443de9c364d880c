#include "history/journal.h"

#include "base/each.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define LARGEST_JOURNAL (256 * MEGABYTE)

struct Journal {
    char *path;
    Fd fd;
    off_t offset; // of the first line that has not been read
    int lines;
};

static Journal *open_with(const char *path, int flags, GError **error)
{
    Fd fd = open(path, flags | O_CLOEXEC, 0600);
    if (fd < 0) {
        file_fail(error, "open", path);
        return NULL;
    }
    Journal *journal = g_new(Journal, 1);
    *journal = (Journal){g_strdup(path), fd};
    return journal;
}

Journal *journal_open(const char *path, bool writable, GError **error)
{
    return open_with(path, writable ? O_RDWR | O_APPEND : O_RDONLY, error);
}

void journal_free(Journal *journal)
{
    fd_close(&journal->fd);
    g_free(journal->path);
    g_free(journal);
}

static bool write_line(Journal *journal, const cJSON *record, bool durably, GError **error)
{
    g_autofree char *text = json_print(record);
    g_autofree char *line = g_strconcat(text, "\n", NULL);
    return file_append(journal->fd, journal->path, line, error) &&
           (!durably || fsync(journal->fd) == 0 || file_fail(error, "write", journal->path));
}

Journal *journal_create(const char *path, const Invocation *invocation, GError **error)
{
    g_autoptr(Journal) journal = open_with(path, O_RDWR | O_APPEND | O_CREAT | O_EXCL, error);
    if (!journal)
        return NULL;
    flock(journal->fd, LOCK_EX);
    g_autoptr(cJSON) record = cJSON_CreateObject();
    json_set_int(record, "version", JOURNAL_VERSION);
    json_set_text(record, "begin.id", invocation->id);
    json_set_text(record, "begin.env", invocation->env);
    json_set_text(record, "begin.profile", invocation->profile);
    json_set_text(record, "begin.place", invocation->place);
    json_set_text(record, "begin.selection", invocation->selection);
    json_set_text(record, "begin.scope", invocation->scope);
    json_set(record, "begin.parameters", cJSON_Duplicate(invocation->parameters, true));
    json_set_int(record, "begin.started_at", invocation->started_at);
    json_set_int(record, "begin.lead", invocation->lead);
    json_set(record, "begin.defers", cJSON_CreateBool(invocation->defers));
    if (!write_line(journal, record, false, error))
        return NULL;
    file_sync_folder_of(path);
    return g_steal_pointer(&journal);
}

static bool read_begin(Invocation *invocation, const cJSON *begin)
{
    text_assign(&invocation->id, json_text(begin, "id"));
    text_assign(&invocation->env, json_text(begin, "env"));
    text_assign(&invocation->profile, json_text(begin, "profile"));
    text_assign(&invocation->place, json_text(begin, "place"));
    text_assign(&invocation->selection, json_text(begin, "selection"));
    text_assign(&invocation->scope, json_text(begin, "scope"));
    invocation->parameters = cJSON_Duplicate(json_get(begin, "parameters"), true);
    invocation->started_at = CLAMP(json_int(begin, "started_at"), 0, LAST_MOMENT);
    invocation->lead = CLAMP(json_int(begin, "lead"), 0, LAST_MOMENT);
    invocation->defers = json_true(begin, "defers");
    return invocation->id && invocation->place && invocation->selection && invocation->scope &&
           cJSON_IsObject(invocation->parameters);
}

bool journal_write_plan(Journal *journal, const Invocation *invocation, GError **error)
{
    if (!journal)
        return true;
    g_autoptr(cJSON) record = cJSON_CreateObject();
    json_set_int(record, "plan.at", invocation->planned_at);
    json_set_text(record, "plan.scope", invocation->scope);
    json_set(record, "plan.compute", cJSON_Duplicate(invocation->compute, true));
    json_set(record, "plan.left_out", cJSON_Duplicate(invocation->left_out, true));
    cJSON *tasks = json_set(record, "plan.tasks", cJSON_CreateArray());
    FOR_EACH (const Task, task, invocation->tasks) {
        cJSON *entry = task_write_attempt(task);
        json_set_text(entry, "name", task->name);
        json_set_text(entry, "path", task->path);
        json_set_text(entry, "parameters", task->parameters_digest);
        cJSON *needs = json_set(entry, "needs", cJSON_CreateArray());
        FOR_EACH (const Task, need, task->needs)
            cJSON_AddItemToArray(needs, json_new_int(need->index));
        cJSON_AddItemToArray(tasks, entry);
    }
    return write_line(journal, record, false, error);
}

static Task *task_at(const Invocation *invocation, const cJSON *index)
{
    gint64 number = cJSON_IsRaw(index) ? json_int(index, NULL) : -1;
    return number >= 0 && number < invocation->tasks->len ? invocation->tasks->pdata[number] : NULL;
}

// A resumption writes its plan anew, with the attempts that it carries over.
static bool read_plan(Invocation *invocation, const cJSON *plan)
{
    invocation->planned_at = json_int(plan, "at");
    invocation->status = STATUS_SUBMITTED;
    text_assign(&invocation->error, NULL);
    text_assign(&invocation->scope, json_text_or(plan, "scope", invocation->scope));
    json_assign(&invocation->compute, json_get(plan, "compute"));
    json_assign(&invocation->left_out, json_get(plan, "left_out"));
    g_ptr_array_set_size(invocation->tasks, 0);
    const cJSON *entry, *index;
    cJSON_ArrayForEach (entry, json_get(plan, "tasks")) {
        Task *task = task_new(json_text(entry, "name"), json_text(entry, "path"), invocation->tasks->len);
        task->parameters_digest = g_strdup(json_text(entry, "parameters"));
        cJSON_ArrayForEach (index, json_get(entry, "needs"))
            g_ptr_array_add(task->needs, task_at(invocation, index));
        g_ptr_array_add(invocation->tasks, task);
        if (!task_read_attempt(task, entry) || !task->name || !task->path || !task->parameters_digest ||
            g_ptr_array_find(task->needs, NULL, NULL))
            return false;
    }
    return invocation->tasks->len > 0;
}

bool journal_write_tasks(Journal *journal, const GPtrArray *tasks, bool durably, GError **error)
{
    if (!journal || tasks->len == 0)
        return true;
    g_autoptr(cJSON) record = cJSON_CreateObject();
    cJSON *attempts = json_set(record, "attempts", cJSON_CreateArray());
    FOR_EACH (const Task, task, tasks) {
        cJSON *attempt = task_write_attempt(task);
        json_set_int(attempt, "task", task->index);
        cJSON_AddItemToArray(attempts, attempt);
    }
    return write_line(journal, record, durably, error);
}

static bool read_attempts(Invocation *invocation, const cJSON *attempts)
{
    const cJSON *attempt;
    cJSON_ArrayForEach (attempt, attempts) {
        Task *task = task_at(invocation, json_get(attempt, "task"));
        if (!task || !task_read_attempt(task, attempt))
            return false;
    }
    return attempts && attempts->child;
}

bool journal_write_end(Journal *journal, const Invocation *invocation, GError **error)
{
    if (!journal)
        return true;
    g_autoptr(cJSON) record = cJSON_CreateObject();
    json_set_text(record, "end.status", status_name(invocation->status));
    json_set_text(record, "end.error", invocation->error);
    json_set_int(record, "end.duration", invocation->duration);
    return write_line(journal, record, false, error);
}

static bool read_end(Invocation *invocation, const cJSON *end)
{
    text_assign(&invocation->error, json_text(end, "error"));
    invocation->duration = json_int(end, "duration");
    FOR_EACH (Task, task, invocation->tasks)
        if (task->status == STATUS_PLANNED)
            task->status = STATUS_SKIPPED;
    return status_from_name(json_text(end, "status"), &invocation->status);
}

static bool apply(const Journal *journal, const cJSON *record, Invocation *invocation, GError **error)
{
    if (json_int(record, "version") > JOURNAL_VERSION)
        return fail(error, ERROR_REFUSED, "%s has format version %s, from a newer databricks-run. Upgrade to read it.",
                    journal->path, json_text(record, "version"));
    bool sound = !invocation->id            ? read_begin(invocation, json_get(record, "begin"))
                 : json_get(record, "plan") ? read_plan(invocation, json_get(record, "plan"))
                 : json_get(record, "end")  ? read_end(invocation, json_get(record, "end"))
                                            : read_attempts(invocation, json_get(record, "attempts"));
    return sound || fail(error, ERROR_REFUSED,
                         "%s:%d: the journal is damaged, so it can't tell what has run. Check in the workspace, and "
                         "then delete the file.",
                         journal->path, journal->lines);
}

bool journal_read(Journal *journal, Invocation *invocation, GError **error)
{
    off_t size = lseek(journal->fd, 0, SEEK_END);
    if (size > (off_t)LARGEST_JOURNAL)
        return fail(error, ERROR_REFUSED, "%s is larger than the limit of %zu MB", journal->path,
                    LARGEST_JOURNAL / MEGABYTE);
    size_t wanted = (size_t)MAX(size - journal->offset, 0);
    g_autofree char *text = g_malloc(wanted + 1);
    ssize_t length = pread(journal->fd, text, wanted, journal->offset);
    if (length < 0)
        return file_fail(error, "read", journal->path);
    for (const char *line = text, *end; (end = memchr(line, '\n', (size_t)(text + length - line))); line = end + 1) {
        g_autoptr(cJSON) record = json_parse(line, (size_t)(end - line));
        journal->lines++;
        journal->offset += end + 1 - line;
        if (!apply(journal, record, invocation, error))
            return false;
    }
    return true;
}

bool journal_is_live(const Journal *journal)
{
    return flock(journal->fd, LOCK_SH | LOCK_NB) != 0 || flock(journal->fd, LOCK_UN) != 0;
}

bool journal_take(Journal *journal, Invocation *invocation, GError **error)
{
    if (flock(journal->fd, LOCK_EX | LOCK_NB) != 0)
        return fail(error, ERROR_CONFLICT, "another command is still running it");
    // A torn line would run into the next one.
    return journal_read(journal, invocation, error) &&
           (ftruncate(journal->fd, journal->offset) == 0 || file_fail(error, "write", journal->path));
}
