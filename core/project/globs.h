// The globs of `exclude` and `include`. They match a path below the sources or its base name, and `*` matches slashes
// too. One that starts with a slash matches only the path, and there only `**` matches slashes.
#pragma once

#include <glib.h>
#include <stdbool.h>

// In each, `globs` holds char *, and may be NULL.
bool globs_match(const GPtrArray *globs, const char *path);
// Those that only a folder matches, such as "scratch/" and "scratch/*".
bool globs_match_folder(const GPtrArray *globs, const char *folder);
// Whether they match a file, or any folder above it.
bool globs_cover(const GPtrArray *globs, const char *file);
// Whether something within the folder could match. With `by_name`, only a glob that spells the folder out counts.
bool globs_reach_into(const GPtrArray *globs, const char *folder, bool by_name);
