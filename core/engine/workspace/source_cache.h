// Keeps the sources of workspace notebooks and modules on disk, for as long as their modification time stays the same.
// It is only an economy, so nothing here fails.
#pragma once

#include "engine/workspace/local_copies.h"

typedef struct {
    Api *api;
    const char *project; // where the cache is; may be NULL
    bool read_only;      // use the cache, but don't add to it
    LocalCopies *copies; // for what the cache lacks; may be NULL
} SourceCache;

// `path` is the source's in the workspace, and `object` is how it was listed. NULL if it has to be exported.
GBytes *source_cache_read(const SourceCache *cache, const char *path, const Object *object);
void source_cache_write(const SourceCache *cache, const char *path, const Object *object, GBytes *source);
