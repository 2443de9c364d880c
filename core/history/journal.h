// The file that records one invocation, a JSON object on each line. Whoever is running the invocation holds its lock.
#pragma once

#include "history/records.h"
#include "net/loop.h"

typedef struct Journal Journal;

// How much of a journal to read.
typedef enum {
    READ_FIRST_LINE, // what was asked for
    READ_STATES,     // all but the results and errors, which can be large
    READ_ALL,
} Reading;

// Makes a new journal, locked, with the invocation's first line.
Journal *journal_create(const char *path, const Invocation *invocation, GError **error);
// Opens one for reading; with `writable`, also for journal_take().
Journal *journal_open(const char *path, bool writable, GError **error);
void journal_free(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)

const char *journal_path(const Journal *journal);

// Applies the lines that have not been read yet. A torn last line is passed over; other damage is ERROR_REFUSED.
bool journal_read(Journal *journal, Reading reading, Invocation *invocation, GError **error);
// Whether its last line says that the invocation succeeded. This reads only that line.
bool journal_ends_in_success(const Journal *journal);
// Whether some other holder has its lock.
bool journal_is_live(const Journal *journal);
// Takes the lock and reads to the end, so that writing can go on. ERROR_CONFLICT if it is live.
bool journal_take(Journal *journal, Invocation *invocation, GError **error);

// Appends a record, and frees it. It does nothing without a record, or without a journal, as outside a project.
bool journal_write(Journal *journal, cJSON *record, GError **error);
// A mark for all that has been written so far.
gint64 journal_mark(const Journal *journal);
// Sets *done once all up to the mark is on the disk. It never blocks: ask again after a turn of the loop.
bool journal_sync(Journal *journal, gint64 mark, Loop *loop, bool *done, GError **error);
