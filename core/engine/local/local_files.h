// An environment's volumes, DBFS and /Workspace on this machine, with the operations of api/files.h.
#pragma once

#include "base/file.h"
#include "settings/settings.h"

// What a user typed, as an absolute path without "dbfs:" or a trailing slash; else ERROR_USAGE.
char *local_files_path(const char *typed, GError **error);
// The file on this machine that such a path stands for.
char *local_files_find(const Settings *settings, const char *path, GError **error);

// These take what local_files_find() gave. The entries are as the Files API has them, by name.
cJSON *local_files_list(const char *folder, gint64 limit, GError **error);
bool local_files_get(const char *file, FILE *to, GError **error);
// It makes the folders. Without `overwrite`, an existing file is ERROR_CONFLICT.
bool local_files_put(const char *file, FILE *from, bool overwrite, GError **error);
// A folder must be empty.
bool local_files_delete(const char *file, GError **error);
