// Downloads the plain files of a folder in the workspace, for planning.
#pragma once

#include "engine/workspace/source_cache.h"

typedef struct {
    Api *api;
    const SourceCache *cache;
    const char *top;     // the folder
    GHashTable *listing; // Object, by its name below that
} FileReader;

// As Sources.read_files.
bool file_reader_read(const FileReader *reader, const GPtrArray *names, GHashTable *found, GError **error);
