// Downloads the plain files of a folder in the workspace, for planning.
#pragma once

#include "api/workspace.h"

typedef struct {
    Api *api;
    const char *project; // whose cache to use; may be NULL
    bool read_only;      // so the cache is not added to
    const char *top;     // the folder
    GHashTable *listing; // Object, by its name below that
} FileReader;

// As Sources.read_files.
bool file_reader_read(const FileReader *reader, const GPtrArray *names, GHashTable *found, GError **error);
