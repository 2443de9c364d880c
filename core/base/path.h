// Paths in a workspace.
#pragma once

// "/Workspace/Users/x" and "/Users/x" are the same place. This gives the shorter spelling, for comparing.
const char *workspace_plain_path(const char *path);
