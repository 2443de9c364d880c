// A project's journals, in .databricks-run/. New invocations consult an index, so old ones cost them nothing.
#pragma once

#include "base/file.h"
#include "base/user.h"
#include "history/index.h"
#include "history/journal.h"

typedef struct {
    char *project, *folder;
    User *user;
    bool writable;
    Fd lock;
    Sequence sequence; // the highest that this command has seen
    // As of the latest history_lock():
    Index *index;
    GPtrArray *live; // Invocation: those that some command is running
    GError *damage;  // about a journal that the index could not take in

    GHashTable *live_elsewhere; // a set of ids: those that a command on another machine was seen to be running
} History;

// Whether anything has been run in that folder.
bool history_exists(const char *project);
// Touches nothing yet. Unless it is `writable`, it never does.
History *history_new(const char *project, User *user, bool writable);
void history_free(History *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)

// Brings the index up to date, and until history_unlock() keeps other commands from beginning or claiming anything.
bool history_lock(History *history, GError **error);
void history_unlock(History *history);
// Fails if a journal is damaged, for what must know all that has run.
bool history_check_undamaged(const History *history, GError **error);
// A number higher than any that a command of this project has had. It works without a history too, and is then 0.
Sequence history_next_sequence(History *history, Millis now);
// From the next history_lock() on, only the numbers that are in a journal count as had.
void history_forget_sequence(History *history);

// With the lock held: gives the invocation its id and its journal.
Journal *history_begin(History *history, Invocation *invocation, Millis now, GError **error);
// With the lock held: reads a journal into an empty invocation and takes it over. ERROR_CONFLICT if it is live.
// Unless it is `to_submit` more, this works on a full disk.
Journal *history_take(History *history, const char *id, bool to_submit, Invocation *invocation, GError **error);
// Without the lock held: brings a journal up to date with the text of its record in the workspace, which was written at
// `recorded_at`. A record that is damaged is ERROR_REFUSED, and changes nothing.
bool history_take_in_record(History *history, const char *id, const char *record, Millis recorded_at, GError **error);
// Whether the journal is of a command elsewhere that had not ended, as of a record that was written before that time.
bool history_has_older_record(const History *history, const char *id, Millis recorded_at);
// Forgets an invocation that came to nothing.
void history_discard(const History *history, const char *id);

// The time at the start of an id, or 0.
Millis history_time_of_id(const char *id);
// The ids (char *) of all invocations, oldest first.
GPtrArray *history_ids(const History *history);
// Opens a journal for reading; ERROR_USAGE if there is none of that id.
Journal *history_open(const History *history, const char *id, GError **error);
// Fills in an empty invocation. Its status is STATUS_UNKNOWN if its command died. ERROR_USAGE if it has no first line.
bool history_read(const History *history, const char *id, Reading reading, Invocation *invocation, GError **error);
Invocation *history_load(const History *history, const char *id, Reading reading, GError **error);

// A file that exists while a command is running the invocation. It is -1 if there is none.
Fd history_open_mark(const History *history, const char *id);
