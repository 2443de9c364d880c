#include "history/journal.h"

#include "base/error.h"
#include "base/sync.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

// A journal may have any size, but not a line of it. The longest are plans in format 1, which repeat all results.
#define LONGEST_LINE (1024 * MEGABYTE)
// The last line of a successful invocation is shorter than this.
#define TAIL_SIZE 128

struct Journal {
    char *path;
    Fd fd;
    gint64 version; // of the lines so far
    off_t offset;   // of the first line that has not been read
    int lines_read;

    gint64 lines_written, lines_synced;
    Fd sync;              // of the sync that is under way, or -1
    gint64 lines_syncing; // how many of the written lines that one covers
};

static Journal *open_with(const char *path, int flags, GError **error)
{
    Fd fd = open(path, flags | O_CLOEXEC, 0600);
    if (fd < 0) {
        file_fail(error, "open", path);
        return NULL;
    }
    Journal *journal = g_new(Journal, 1);
    *journal = (Journal){.path = g_strdup(path), .fd = fd, .sync = -1};
    return journal;
}

Journal *journal_open(const char *path, bool writable, GError **error)
{
    return open_with(path, writable ? O_RDWR | O_APPEND : O_RDONLY, error);
}

Journal *journal_create(const char *path, const Invocation *invocation, GError **error)
{
    g_autoptr(Journal) journal = open_with(path, O_RDWR | O_APPEND | O_CREAT | O_EXCL, error);
    if (!journal)
        return NULL;
    flock(journal->fd, LOCK_EX);
    journal->version = JOURNAL_VERSION;
    if (!journal_write(journal, record_of_begin(invocation), error))
        return NULL;
    file_sync_folder_of(path);
    return g_steal_pointer(&journal);
}

void journal_free(Journal *journal)
{
    fd_close(&journal->fd);
    fd_close(&journal->sync);
    g_free(journal->path);
    g_free(journal);
}

const char *journal_path(const Journal *journal)
{
    return journal->path;
}

static bool fail_as_damaged(const Journal *journal, GError **error)
{
    return fail(error, ERROR_REFUSED,
                "%s:%d: the journal is damaged, so it can't tell what has run. Check in the workspace, and then delete "
                "the file.",
                journal->path, journal->lines_read);
}

static bool apply_line(Journal *journal, const GString *line, Reading reading, Invocation *invocation, GError **error)
{
    journal->lines_read++;
    journal->offset += (off_t)line->len + 1;
    if (reading != READ_ALL && g_str_has_prefix(line->str, OUTPUT_RECORD_START))
        return true;
    g_autoptr(cJSON) record = json_parse(line->str, line->len);
    journal->version = MAX(journal->version, json_int(record, "version"));
    if (journal->version > JOURNAL_VERSION)
        return fail(error, ERROR_REFUSED, "%s has format version %s, from a newer databricks-run. Upgrade to read it.",
                    journal->path, json_text(record, "version"));
    bool is_sound = journal->version == 1 ? record_1_apply(record, invocation) : record_apply(record, invocation);
    return is_sound || fail_as_damaged(journal, error);
}

bool journal_read(Journal *journal, Reading reading, Invocation *invocation, GError **error)
{
    g_autofree char *block = g_malloc(FILE_BLOCK_SIZE);
    g_autoptr(GString) line = g_string_new(NULL);
    for (;;) {
        ssize_t length = pread(journal->fd, block, FILE_BLOCK_SIZE, journal->offset + (off_t)line->len);
        if (length < 0)
            return file_fail(error, "read", journal->path);
        if (length == 0)
            return true;
        const char *rest = block, *block_end = block + length;
        const char *line_end = memchr(rest, '\n', (size_t)length);
        while (line_end) {
            g_string_append_len(line, rest, line_end - rest);
            if (!apply_line(journal, line, reading, invocation, error))
                return false;
            if (reading == READ_FIRST_LINE)
                return true;
            g_string_truncate(line, 0);
            rest = line_end + 1;
            line_end = memchr(rest, '\n', (size_t)(block_end - rest));
        }
        g_string_append_len(line, rest, block_end - rest);
        if (line->len > LONGEST_LINE)
            return fail_as_damaged(journal, error);
    }
}

bool journal_ends_in_success(const Journal *journal)
{
    char tail[TAIL_SIZE + 1] = "";
    off_t start = MAX(lseek(journal->fd, 0, SEEK_END) - TAIL_SIZE, 0);
    ssize_t length = pread(journal->fd, tail, TAIL_SIZE, start);
    const char *line = length > 0 && tail[length - 1] == '\n' ? g_strrstr_len(tail, length - 1, "\n") : NULL;
    g_autoptr(cJSON) record = line ? json_parse(line, strlen(line)) : NULL;
    return json_is(record, "end.status", status_name(STATUS_SUCCEEDED));
}

bool journal_is_live(const Journal *journal)
{
    if (flock(journal->fd, LOCK_SH | LOCK_NB) != 0)
        return true;
    flock(journal->fd, LOCK_UN);
    return false;
}

bool journal_take(Journal *journal, Invocation *invocation, GError **error)
{
    if (flock(journal->fd, LOCK_EX | LOCK_NB) != 0)
        return fail(error, ERROR_CONFLICT, "another command is still running it");
    if (!journal_read(journal, READ_ALL, invocation, error))
        return false;
    // A torn last line would run into the next one.
    bool is_torn = lseek(journal->fd, 0, SEEK_END) > journal->offset;
    if (is_torn && ftruncate(journal->fd, journal->offset) != 0)
        return file_fail(error, "write", journal->path);
    return true;
}

bool journal_write(Journal *journal, cJSON *record, GError **error)
{
    g_autoptr(cJSON) taken = record;
    if (!journal || !taken)
        return true;
    const char *upgrade = journal->version < JOURNAL_VERSION ? "{\"version\":" G_STRINGIFY(JOURNAL_VERSION) "}\n" : "";
    g_autofree char *text = json_print(taken);
    g_autofree char *line = g_strconcat(upgrade, text, "\n", NULL);
    if (!file_append(journal->fd, journal->path, line, error))
        return false;
    journal->version = JOURNAL_VERSION;
    journal->lines_written++;
    return true;
}

gint64 journal_mark(const Journal *journal)
{
    return journal ? journal->lines_written : 0;
}

// One sync is under way at a time, and it serves all who wait for the lines that were written before it began.
bool journal_sync(Journal *journal, gint64 mark, Loop *loop, bool *done, GError **error)
{
    *done = !journal || mark <= journal->lines_synced;
    if (*done)
        return true;
    if (journal->sync < 0) {
        journal->lines_syncing = journal->lines_written;
        journal->sync = sync_start(journal->path, error);
        if (journal->sync < 0)
            return false;
    }
    bool synced;
    bool ok = sync_check(journal->sync, journal->path, &synced, error);
    if (ok && !synced) {
        loop_wake_on(loop, journal->sync);
        return true;
    }
    fd_close(&journal->sync);
    if (!ok)
        return false;
    journal->lines_synced = journal->lines_syncing;
    *done = mark <= journal->lines_synced;
    loop_wake_at(loop, 0); // for the others who wait, and for the next sync
    return true;
}
