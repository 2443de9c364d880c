// Walks a local folder for the files that are to be deployed.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Adds the files under `folder` to `files` (owned: relative path to absolute path), over any that are there already.
// `exclude` holds globs, and may be NULL. The project's credentials, state, log and patches are left out.
bool gather_files(const char *project, const char *folder, const GPtrArray *exclude, GHashTable *files, GError **error);
