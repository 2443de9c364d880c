// Paths in a workspace.
#pragma once

// "/Workspace/Users/x" and "/Users/x" are the same place. This gives the shorter spelling, for comparing.
const char *workspace_plain_path(const char *path);
// The absolute path of a name, which is below `root` unless it is absolute itself. Without a root, the name.
char *workspace_path(const char *root, const char *name);
// The reverse: the part of an absolute path that lies below `root`, or else its plain spelling. It points into `path`.
const char *workspace_name(const char *root, const char *path);
