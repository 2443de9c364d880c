#include "history/history.h"

#include "base/each.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

// journal/ID.jsonl stays for good. pending/ID.mark says that the index may not have all of it yet.
static char *journal_path(const History *history, const char *id)
{
    return g_strdup_printf("%s/journal/%s.jsonl", history->folder, id);
}

static char *mark_path(const History *history, const char *id)
{
    return g_strdup_printf("%s/pending/%s.mark", history->folder, id);
}

char *history_cancel_path(const History *history, const char *id)
{
    return g_strdup_printf("%s/pending/%s.cancel", history->folder, id);
}

History *history_new(const char *project, User *user, bool writable)
{
    History *history = g_new(History, 1);
    *history = (History){g_strdup(project), g_build_filename(project, ".databricks-run", NULL), user, writable, -1};
    history->live = g_ptr_array_new_with_free_func((GDestroyNotify)invocation_free);
    return history;
}

void history_free(History *history)
{
    history_unlock(history);
    g_clear_pointer(&history->index, index_free);
    g_ptr_array_unref(history->live);
    g_clear_error(&history->damage);
    g_free(history->project);
    g_free(history->folder);
    g_free(history);
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *ids_in(const History *history, const char *name, const char *suffix)
{
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = g_build_filename(history->folder, name, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *file; folder && (file = g_dir_read_name(folder));)
        if (*file != '.' && g_str_has_suffix(file, suffix))
            g_ptr_array_add(ids, g_strndup(file, strlen(file) - strlen(suffix)));
    g_ptr_array_sort(ids, compare_ids);
    return ids;
}

GPtrArray *history_ids(const History *history)
{
    return ids_in(history, "journal", ".jsonl");
}

static Journal *open_journal(const History *history, const char *id, bool writable, GError **error)
{
    g_autofree char *path = journal_path(history, id);
    if (strchr(id, '/') || access(path, F_OK) != 0)
        return fail_null(error, ERROR_USAGE, "there is no invocation '%s'. `databricks-run history` lists them.", id);
    return journal_open(path, writable, error);
}

Journal *history_open(const History *history, const char *id, GError **error)
{
    return open_journal(history, id, false, error);
}

static bool check_begun(const Invocation *invocation, const char *id, GError **error)
{
    return invocation->id || fail(error, ERROR_USAGE, "invocation %s was killed before it began", id);
}

static Invocation *load(const History *history, const char *id, bool *live, GError **error)
{
    g_autoptr(Journal) journal = history_open(history, id, error);
    g_autoptr(Invocation) invocation = invocation_new();
    *live = journal && journal_is_live(journal); // first, so that the last lines of one that just ended are read
    if (!journal || !journal_read(journal, invocation, error) || !check_begun(invocation, id, error))
        return NULL;
    return g_steal_pointer(&invocation);
}

Invocation *history_load(const History *history, const char *id, GError **error)
{
    bool live;
    Invocation *invocation = load(history, id, &live, error);
    if (invocation && !live && invocation->status == STATUS_SUBMITTED && !invocation->duration)
        invocation->status = STATUS_UNKNOWN;
    return invocation;
}

static bool set_mark(const History *history, const char *id, GError **error)
{
    g_autofree char *path = mark_path(history, id);
    g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    file_sync_folder_of(path);
    return fd >= 0 || file_fail(error, "create", path);
}

static void clear_marks(const History *history, const char *id)
{
    g_autofree char *mark = mark_path(history, id), *cancel = history_cancel_path(history, id);
    unlink(mark);
    unlink(cancel);
}

// Says whether the index has all that the journal will ever hold.
static bool take_in(History *history, const char *id)
{
    bool live;
    g_autoptr(GError) cause = NULL;
    Invocation *invocation = load(history, id, &live, &cause);
    if (!invocation && error_is(cause, ERROR_USAGE))
        return true;
    if (!invocation) {
        if (history->writable)
            set_mark(history, id, NULL);
        if (!history->damage) {
            user_tell(history->user, TONE_WARNING, "%s", cause->message);
            history->damage = g_steal_pointer(&cause);
        }
        return false;
    }
    index_add(history->index, invocation, live);
    if (live)
        g_ptr_array_add(history->live, invocation);
    else
        invocation_free(invocation);
    return !live;
}

static bool refresh(History *history, GError **error)
{
    g_autofree char *path = g_build_filename(history->folder, "index.json", NULL);
    g_clear_pointer(&history->index, index_free);
    g_ptr_array_set_size(history->live, 0);
    history->index = index_load(path);
    bool rebuilding = !history->index;
    if (rebuilding)
        history->index = index_new();
    g_autoptr(GPtrArray) ids = rebuilding ? history_ids(history) : ids_in(history, "pending", ".mark");
    g_autoptr(GPtrArray) complete = g_ptr_array_new();
    FOR_EACH (char, id, ids)
        if (take_in(history, id))
            g_ptr_array_add(complete, id);
    if (!history->writable || complete->len == 0)
        return true;
    if (!index_save(history->index, path, error))
        return false;
    FOR_EACH (const char, id, complete)
        clear_marks(history, id);
    return true;
}

bool history_lock(History *history, GError **error)
{
    if (history->writable) {
        g_autofree char *journals = state_folder(history->project, "journal", error);
        g_autofree char *marks = journals ? state_folder(history->project, "pending", error) : NULL;
        if (!marks)
            return false;
    }
    history->lock = open(history->folder, O_RDONLY | O_CLOEXEC);
    if (history->lock >= 0)
        flock(history->lock, LOCK_EX);
    if (refresh(history, error))
        return true;
    history_unlock(history);
    return false;
}

void history_unlock(History *history)
{
    fd_close(&history->lock);
}

Journal *history_begin(History *history, Invocation *invocation, GError **error)
{
    // Ids sort by time: 20270102-093000-250, and three random digits.
    Millis now = invocation->started_at + invocation->lead;
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(now / SECOND);
    g_autofree char *seconds = g_date_time_format(time, "%Y%m%d-%H%M%S");
    invocation->id = g_strdup_printf("%s-%03d%03x", seconds, (int)(now % SECOND), g_random_int_range(0, 4096));
    index_latest_of(history->index, invocation->selection, &invocation->defers);
    FOR_EACH (const Invocation, other, history->live)
        invocation->defers |= streq(other->selection, invocation->selection);
    g_autofree char *path = journal_path(history, invocation->id);
    return set_mark(history, invocation->id, error) ? journal_create(path, invocation, error) : NULL;
}

Journal *history_take(History *history, const char *id, Invocation *invocation, GError **error)
{
    g_autoptr(Journal) journal = open_journal(history, id, true, error);
    if (!journal || !journal_take(journal, invocation, error) || !check_begun(invocation, id, error))
        return NULL;
    g_autofree char *cancel = history_cancel_path(history, id);
    unlink(cancel);
    return set_mark(history, id, error) ? g_steal_pointer(&journal) : NULL;
}

void history_discard(const History *history, const char *id)
{
    g_autofree char *path = journal_path(history, id);
    unlink(path);
    clear_marks(history, id);
}
