#include "history/history.h"

#include "base/each.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "history/public_journal.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

// journal/ID.jsonl stays for good. pending/ID.mark says that the index may not have all of it yet.
static char *path_of_journal(const History *history, const char *id)
{
    return g_strdup_printf("%s/journal/%s.jsonl", history->folder, id);
}

static char *mark_path(const History *history, const char *id)
{
    return g_strdup_printf("%s/pending/%s.mark", history->folder, id);
}

Fd history_open_mark(const History *history, const char *id)
{
    g_autofree char *path = mark_path(history, id);
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool history_exists(const char *project)
{
    g_autofree char *path = g_build_filename(project, ".databricks-run", "journal", NULL);
    return g_file_test(path, G_FILE_TEST_IS_DIR);
}

History *history_new(const char *project, User *user, bool writable)
{
    History *history = g_new(History, 1);
    *history = (History){
        .project = g_strdup(project),
        .folder = g_build_filename(project, ".databricks-run", NULL),
        .user = user,
        .writable = writable,
        .lock = -1,
        .live = g_ptr_array_new_with_free_func((GDestroyNotify)invocation_free),
        .live_elsewhere = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return history;
}

void history_free(History *history)
{
    history_unlock(history);
    g_clear_pointer(&history->index, index_free);
    g_ptr_array_unref(history->live);
    g_hash_table_unref(history->live_elsewhere);
    g_clear_error(&history->damage);
    g_free(history->project);
    g_free(history->folder);
    g_free(history);
}

static GPtrArray *ids_in(const History *history, const char *name, const char *suffix)
{
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = g_build_filename(history->folder, name, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        return ids;
    for (const char *file = g_dir_read_name(folder); file; file = g_dir_read_name(folder))
        if (*file != '.' && g_str_has_suffix(file, suffix))
            g_ptr_array_add(ids, g_strndup(file, strlen(file) - strlen(suffix)));
    g_ptr_array_sort(ids, text_compare_elements);
    return ids;
}

GPtrArray *history_ids(const History *history)
{
    return ids_in(history, "journal", ".jsonl");
}

static Journal *open_journal(const History *history, const char *id, bool writable, GError **error)
{
    g_autofree char *path = path_of_journal(history, id);
    if (strchr(id, '/') || access(path, F_OK) != 0)
        return fail_null(error, ERROR_USAGE,
                         "there is no invocation '%s'. `databricks-run history` lists them. For one from another "
                         "machine, add --env.",
                         id);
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

static bool read_journal(const History *history, const char *id, Reading reading, Invocation *invocation, bool *live,
                         GError **error)
{
    g_autoptr(Journal) journal = history_open(history, id, error);
    if (!journal)
        return false;
    *live = journal_is_live(journal); // first, so that the last lines of one that has just ended are read
    return journal_read(journal, reading, invocation, error) && check_begun(invocation, id, error);
}

bool history_read(const History *history, const char *id, Reading reading, Invocation *invocation, GError **error)
{
    bool live;
    if (!read_journal(history, id, reading, invocation, &live, error))
        return false;
    if (!live && !invocation->has_ended && !g_hash_table_contains(history->live_elsewhere, id))
        invocation->status = STATUS_UNKNOWN;
    return true;
}

Invocation *history_load(const History *history, const char *id, Reading reading, GError **error)
{
    g_autoptr(Invocation) invocation = invocation_new();
    return history_read(history, id, reading, invocation, error) ? g_steal_pointer(&invocation) : NULL;
}

static bool set_mark(const History *history, const char *id, GError **error)
{
    g_autofree char *path = mark_path(history, id);
    g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return fd >= 0 || file_fail(error, "create", path);
}

// The mark must outlast a power cut if more is to be submitted, or the index would never learn of that.
static bool set_mark_durably(const History *history, const char *id, GError **error)
{
    if (!set_mark(history, id, error))
        return false;
    g_autofree char *path = mark_path(history, id);
    file_sync_folder_of(path);
    return true;
}

static void clear_mark(const History *history, const char *id)
{
    g_autofree char *path = mark_path(history, id);
    unlink(path);
}

// The journal is marked, so that every later command hears of the damage too.
static void note_damage(History *history, const char *id, const GError *cause)
{
    if (history->writable)
        set_mark(history, id, NULL);
    if (history->damage)
        return;
    user_tell(history->user, TONE_WARNING, "%s", cause->message);
    history->damage = g_error_copy(cause);
}

// Adds a journal to the index, and says whether that now has all that the journal will ever hold.
static bool take_in(History *history, const char *id)
{
    bool live;
    g_autoptr(GError) cause = NULL;
    g_autoptr(Invocation) invocation = invocation_new();
    if (!read_journal(history, id, READ_STATES, invocation, &live, &cause)) {
        bool holds_nothing = error_is(cause, ERROR_USAGE);
        if (!holds_nothing)
            note_damage(history, id, cause);
        return holds_nothing;
    }
    index_add(history->index, invocation, live);
    if (live)
        g_ptr_array_add(history->live, g_steal_pointer(&invocation));
    return !live;
}

static void refresh_index(History *history)
{
    g_autofree char *path = g_build_filename(history->folder, "index.json", NULL);
    g_clear_pointer(&history->index, index_free);
    g_ptr_array_set_size(history->live, 0);
    history->index = index_load(path);
    g_autoptr(GPtrArray) ids = history->index ? ids_in(history, "pending", ".mark") : history_ids(history);
    if (!history->index)
        history->index = index_new();
    g_autoptr(GPtrArray) complete = g_ptr_array_new();
    FOR_EACH (char, id, ids)
        if (take_in(history, id))
            g_ptr_array_add(complete, id);
    history->sequence = MAX(history->sequence, index_last_sequence(history->index));

    // If the index can't be saved, as on a full disk, the marks stay and the next command reads those journals again.
    if (history->writable && complete->len > 0 && index_save(history->index, path, NULL))
        FOR_EACH (const char, id, complete)
            clear_mark(history, id);
}

static bool make_folder(const History *history, const char *name, GError **error)
{
    g_autofree char *folder = state_folder(history->project, name, error);
    return folder != NULL;
}

static bool lock_folder(History *history, GError **error)
{
    if (history->writable && !(make_folder(history, "journal", error) && make_folder(history, "pending", error)))
        return false;
    history->lock = open(history->folder, O_RDONLY | O_CLOEXEC);
    if (history->lock >= 0)
        flock(history->lock, LOCK_EX);
    return true;
}

bool history_lock(History *history, GError **error)
{
    if (!lock_folder(history, error))
        return false;
    refresh_index(history);
    return true;
}

void history_unlock(History *history)
{
    fd_close(&history->lock);
}

bool history_check_undamaged(const History *history, GError **error)
{
    if (history->damage)
        g_propagate_error(error, g_error_copy(history->damage));
    return !history->damage;
}

// The file `sequence` holds the last number that was given out, for the commands that are running side by side. It is
// not synced and may be lost, because every number that matters is in a journal, and so in the index. The numbers keep
// up with the time, which gives those of other machines' records their place among ours.
Sequence history_next_sequence(History *history, Millis now)
{
    if (!history)
        return 0;
    g_autofree char *path = g_build_filename(history->folder, "sequence", NULL);
    g_auto(Fd) fd = history->writable ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    char digits[24] = "";
    if (fd >= 0 && flock(fd, LOCK_EX) == 0 && pread(fd, digits, sizeof digits - 1, 0) > 0) {
        Sequence stored = g_ascii_strtoll(digits, NULL, 10);
        if (stored < LAST_MOMENT)
            history->sequence = MAX(history->sequence, stored);
    }
    history->sequence = MAX(history->sequence + 1, now);
    int length = g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT "\n", history->sequence);
    ssize_t written G_GNUC_UNUSED = pwrite(fd, digits, (size_t)length, 0);
    return history->sequence;
}

Millis history_time_of_id(const char *id)
{
    if (!id || !g_regex_match_simple("^\\d{8}-\\d{6}-\\d{3}", id, 0, 0))
        return 0;
    g_autofree char *text =
        g_strdup_printf("%.8sT%.6s.%.3s", id, id + strlen("YYYYMMDD-"), id + strlen("YYYYMMDD-HHMMSS-"));
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(text, utc);
    return time ? g_date_time_to_unix(time) * SECOND + g_date_time_get_microsecond(time) / 1000 : 0;
}

// An id is a time and three random digits: 20270102-093000-250a1f. Ids sort in the order in which the invocations
// began, so after the clock was set back a new one follows the last instead.
static char *new_id(const History *history, Millis now)
{
    Millis moment = MAX(now, history_time_of_id(index_last_id(history->index)) + 1);
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(moment / SECOND);
    g_autofree char *seconds = g_date_time_format(time, "%Y%m%d-%H%M%S");
    return g_strdup_printf("%s-%03d%03x", seconds, (int)(moment % SECOND), g_random_int_range(0, 0x1000));
}

Journal *history_begin(History *history, Invocation *invocation, Millis now, GError **error)
{
    invocation->id = new_id(history, now);
    invocation->began = history_next_sequence(history, now);
    if (!set_mark_durably(history, invocation->id, error))
        return NULL;
    g_autofree char *path = path_of_journal(history, invocation->id);
    return journal_create(path, invocation, error);
}

Journal *history_take(History *history, const char *id, bool to_submit, Invocation *invocation, GError **error)
{
    g_autoptr(Journal) journal = open_journal(history, id, true, error);
    if (!journal || !journal_take(journal, invocation, error) || !check_begun(invocation, id, error))
        return NULL;
    if (to_submit)
        return set_mark_durably(history, id, error) ? g_steal_pointer(&journal) : NULL;
    // Without the mark the index goes on taking the runs for open, which errs on the safe side.
    set_mark(history, id, NULL);
    return g_steal_pointer(&journal);
}

void history_discard(const History *history, const char *id)
{
    g_autofree char *path = path_of_journal(history, id);
    unlink(path);
    clear_mark(history, id);
}

void history_forget_sequence(History *history)
{
    g_autofree char *path = g_build_filename(history->folder, "sequence", NULL);
    unlink(path);
    history->sequence = 0;
}

// The new text is read back before it takes the journal's place.
static bool replace_journal(History *history, const char *id, GString *text, Millis recorded_at, GError **error)
{
    g_autofree char *path = path_of_journal(history, id), *draft = g_strconcat(path, ".part", NULL);
    if (!file_replace(draft, text->str, text->len, 0600, error))
        return false;
    g_autoptr(Journal) journal = journal_open(draft, true, error);
    g_autoptr(Invocation) invocation = invocation_new();
    bool ok = journal && journal_take(journal, invocation, error);
    if (ok && !streq(invocation->id, id))
        ok = fail(error, ERROR_REFUSED, "it is not the record of that invocation");
    if (ok && !invocation->has_ended)
        ok = journal_write(journal, record_of_fetch(recorded_at), error);
    ok = ok && set_mark_durably(history, id, error);
    if (ok && rename(draft, path) != 0)
        ok = file_fail(error, "write", path);
    unlink(draft);
    return ok;
}

bool history_has_older_record(const History *history, const char *id, Millis recorded_at)
{
    g_autoptr(Invocation) invocation = history_load(history, id, READ_STATES, NULL);
    return invocation && invocation_may_lack_runs(invocation) && invocation->recorded_at < recorded_at;
}

// A record without news still tells until when its command was there, and so where to look for the runs that it lacks.
static bool note_time_of_record(History *history, const char *id, Millis recorded_at, GError **error)
{
    if (!history_has_older_record(history, id, recorded_at))
        return true;
    g_autoptr(Invocation) invocation = invocation_new();
    g_autoptr(Journal) journal = history_take(history, id, false, invocation, NULL); // NULL if a command has it
    return journal_write(journal, record_of_fetch(recorded_at), error);
}

bool history_take_in_record(History *history, const char *id, const char *record, Millis recorded_at, GError **error)
{
    if (!lock_folder(history, error))
        return false;
    g_autoptr(Journal) own = history_open(history, id, NULL);
    g_autofree char *path = path_of_journal(history, id);
    g_autoptr(GString) merged = own && journal_is_live(own) ? NULL : public_journal_merge(path, record);
    bool ok = merged ? replace_journal(history, id, merged, recorded_at, error)
                     : note_time_of_record(history, id, recorded_at, error);
    history_unlock(history);
    return ok;
}
