// Folders that count as in use for as long as some process holds their lock, however that process ends.
#pragma once

#include "base/file.h"

// Makes the folder if need be and takes its lock, which lasts until every copy of the descriptor is closed.
// -1 with ERROR_CONFLICT if it is taken.
Fd folder_lock(const char *folder, GError **error);
bool folder_in_use(const char *folder);
bool folder_has(const char *folder, const char *name);
// Writes a file below the folder, with no promise of durability: at once, or piece by piece and then flushed.
bool folder_write(const char *folder, const char *name, const char *text, GError **error);
FILE *folder_create(const char *folder, const char *name, GError **error);
bool folder_flush(const char *folder, const char *name, FILE *file, GError **error);
// Removes the folder with all that is in it, as far as it can, unless it is in use.
void folder_discard(const char *folder);

typedef struct {
    char *path;
    gint64 age; // seconds since an entry was added to it
} Subfolder;

// The Subfolder entries of a folder, newest first.
GPtrArray *folder_list(const char *folder);
