// Paths as text, on this machine and in a workspace. Nothing here looks at a disk.
#pragma once

#include <stdbool.h>

// Replaces *folder by the folder above it. False if there is none.
bool path_go_up(char **folder);
// What follows "FOLDER/" in `path`; "" for the folder itself; NULL if the path is elsewhere.
const char *path_below(const char *folder, const char *path);
// The way from one absolute path to another, such as "../lib" or ".".
char *path_relative(const char *folder, const char *path);

// "/Workspace/Users/x" and "/Users/x" are the same place. This gives the shorter spelling, for comparing.
const char *workspace_plain_path(const char *path);
// The absolute path of a name, which is below `root` unless it is absolute itself. Without a root, the name.
char *workspace_path(const char *root, const char *name);
// The reverse: the part of an absolute path that lies below `root`, or else its plain spelling. It points into `path`.
const char *workspace_name(const char *root, const char *path);
