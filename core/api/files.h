// Files in Unity Catalog volumes, streamed both ways.
#pragma once

#include "api/pager.h"

// What a user typed, as "/Volumes/CATALOG/SCHEMA/VOLUME/..." without a trailing slash; else ERROR_USAGE.
char *files_path(const char *typed, GError **error);
// Whether such a path is a volume itself.
bool files_is_volume(const char *path);

Pager *files_list(Api *api, const char *folder);
// `to` is a regular file. After a failure it may hold a part.
bool files_get(Api *api, const char *path, FILE *to, GError **error);
// `from` is a regular file, flushed. Without `overwrite`, an existing file is ERROR_CONFLICT.
bool files_put(Api *api, const char *path, FILE *from, bool overwrite, GError **error);
bool files_delete(Api *api, const char *path, GError **error);
// The folder must be empty.
bool files_delete_folder(Api *api, const char *folder, GError **error);
