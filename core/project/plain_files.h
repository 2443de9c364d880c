// Reads the plain files that a plan needs from their Sources, each once: modules, and what notebooks open.
#pragma once

#include "project/sources.h"

// Names are those of a deploy. A file that can't be read, or is too large, simply has no text and no digest.
typedef struct PlainFiles PlainFiles;

// It borrows the sources.
PlainFiles *plain_files_new(Sources *sources);
void plain_files_free(PlainFiles *files);

// Reads files (char *) in one batch. Only an interruption is an error, also one during an earlier read.
bool plain_files_read(PlainFiles *files, const GPtrArray *names, GError **error);
// The text of a file that has been read, with LF for its line ends and no byte order mark; else NULL.
const char *plain_files_text(PlainFiles *files, const char *name);
// The same for a module. If that has not been read, it is now, in one batch with the rest of its package.
const char *plain_files_module(PlainFiles *files, const char *name);

// What some files are, in a form that files can be added to in any order.
typedef struct {
    guint64 sum[4];     // of a SHA-256 for each, of its name and content
    Millis saved_at;    // when the latest was saved, as Sources.saved_at tells
    bool is_incomplete; // one of them could not be read
} FileSummary;

// Reads all that is in the groups (GPtrArray of char *) of some scans (Scan).
bool plain_files_read_used(PlainFiles *files, const GPtrArray *scans, GError **error);
// Adds the groups of one of those scans.
void plain_files_summarise(const PlainFiles *files, const GPtrArray *groups, FileSummary *summary);
// NULL if it is incomplete, and "" for no files.
char *file_summary_digest(const FileSummary *summary);
