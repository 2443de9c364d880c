// The record in the workspace: a deployed folder keeps the public part of each invocation's journal, for 60 days.
#pragma once

#include "api/api.h"
#include "history/history.h"

// Keeps one invocation's file up to date, a few seconds behind its journal. None of this waits, except the last.
typedef struct RecordWriter RecordWriter;

// `root` is the deployed folder. It borrows the journal. The records of the ids in the set `in_use` never expire; it
// takes that set.
RecordWriter *record_writer_new(Api *api, const char *root, const Journal *journal, const char *id, GHashTable *in_use);
void record_writer_free(RecordWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordWriter, record_writer_free)
// To be called in each turn of the loop. All up to the journal's mark `urgent` is written without the usual delay.
void record_writer_advance(RecordWriter *writer, gint64 urgent);
// Whether the workspace has all up to that mark, or has refused the record for good.
bool record_writer_has_written(const RecordWriter *writer, gint64 mark);
// Why the latest write failed, if the workspace was out of reach; else NULL. It is tried again.
const GError *record_writer_failure(const RecordWriter *writer);
// Keeps a write that has failed from being sent again.
void record_writer_pause(RecordWriter *writer);
// Waits a few seconds at most for the rest of the journal to be written.
void record_writer_finish(RecordWriter *writer, Millis write_time);

// The request that record_fetch() begins with.
Call *record_start_listing(Api *api, const char *root);
typedef struct {
    guint latest;   // how many of the latest records
    const char *id; // one more, or NULL
    // Also all that was written since the oldest of those, or of the history's own. To reuse a success, one has to know
    // what has run after it.
    bool leaves_no_gap;
} RecordChoice;
// Brings the history's journals up to date with those records. The history must not be locked.
bool record_fetch(Api *api, const char *root, Call *listing, History *history, RecordChoice choice, GError **error);

// A record is rewritten this often while its command is there, even if nothing happens.
#define RECORD_REWRITTEN_EVERY (5 * MINUTE)
// How many records a command fetches to learn what has run elsewhere.
#define RECORDS_FETCHED 100
