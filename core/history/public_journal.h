// What the workspace gets of a journal: the same lines, without results and errors, and with parameters salted.
#pragma once

#include "base/file.h"

// Reads a journal as it grows.
typedef struct {
    FILE *file;
    char *salt;    // NULL until the first line
    GString *text; // the public lines so far
} PublicJournal;

// ERROR_NOT_FOUND if there is no such file.
bool public_journal_open(PublicJournal *journal, const char *path, GError **error);
void public_journal_clear(PublicJournal *journal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PublicJournal, public_journal_clear)
// Adds the lines that were written since. A journal of format 1 has none.
void public_journal_extend(PublicJournal *journal);

// What the journal at `path`, which need not exist, should hold now that the workspace has `record`: its own lines as
// far as the two agree, and then the record's. NULL if the record has nothing that it lacks.
GString *public_journal_merge(const char *path, const char *record);
