// The file that records one invocation, a JSON object a line. Whoever is running the invocation holds its lock.
#pragma once

#include "history/invocation.h"

#define JOURNAL_VERSION 1

typedef struct Journal Journal;

// Makes a new journal, locked, with the invocation's first line on disk.
Journal *journal_create(const char *path, const Invocation *invocation, GError **error);
// Opens one for reading; with `writable`, also for journal_take().
Journal *journal_open(const char *path, bool writable, GError **error);
void journal_free(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)

// Applies the lines that have not been read yet. A torn last line is passed over; other damage is ERROR_REFUSED.
bool journal_read(Journal *journal, Invocation *invocation, GError **error);
// Whether some other holder has its lock.
bool journal_is_live(const Journal *journal);
// Takes the lock and reads to the end, so that writing can go on. ERROR_CONFLICT if it is live.
bool journal_take(Journal *journal, Invocation *invocation, GError **error);

// These do nothing without a journal, as is the case outside a project and in a dry run.
bool journal_write_plan(Journal *journal, const Invocation *invocation, GError **error);
// With `durably` it returns only once the line is on the disk.
bool journal_write_tasks(Journal *journal, const GPtrArray *tasks, bool durably, GError **error);
bool journal_write_end(Journal *journal, const Invocation *invocation, GError **error);
