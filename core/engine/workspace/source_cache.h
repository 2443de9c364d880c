// Keeps the sources of workspace notebooks and modules on disk, for as long as their modification time stays the same.
// It is only an economy, so nothing here fails.
#pragma once

#include "api/workspace.h"
#include "notebook/notebook.h"

// `path` is the notebook's in the workspace, and `object` is how it was listed. NULL if it is not in the cache.
Notebook *source_cache_read(const Api *api, const char *project, const char *path, const Object *object);
// The same for a plain file.
GBytes *source_cache_read_bytes(const Api *api, const char *project, const char *path, const Object *object);
void source_cache_write(const Api *api, const char *project, const char *path, const Object *object, GBytes *source);
