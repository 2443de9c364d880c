// Paths on this machine, as a bundle's files write them.
#pragma once

#include "settings/tree.h"

// The absolute path of `path`, which is relative to the file that holds `node`. That file is relative to `root`.
char *path_beside(const char *root, const YamlNode *node, const char *path);
// What follows "FOLDER/" in `path`; "" for the folder itself; NULL if the path is elsewhere.
const char *path_below(const char *folder, const char *path);
// The way from one absolute path to another, such as "../lib" or ".".
char *path_relative(const char *folder, const char *path);
// The absolute paths (char *) that match an absolute glob, sorted. What it shares with `folder` is taken literally.
// No wildcard crosses a slash, so ** is the same as *.
GPtrArray *path_glob(const char *folder, const char *glob);
bool path_is_glob(const char *path);
// For g_ptr_array_sort().
int path_compare(const void *a, const void *b);
