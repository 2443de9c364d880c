// Paths on this machine, as a bundle's files write them.
#pragma once

#include "base/path.h"
#include "settings/tree.h"

// The absolute path of `path`, which is relative to the file that holds `node`. That file is relative to `root`.
char *path_beside(const char *root, const YamlNode *node, const char *path);
// The absolute paths (char *) that match an absolute glob, sorted. What it shares with `folder` is taken literally.
// No wildcard crosses a slash, so ** is the same as *.
GPtrArray *path_glob(const char *folder, const char *glob);
bool path_is_glob(const char *path);
