// YAML files that need not exist, but must not be missed because they were saved under nearly their name.
#pragma once

#include "settings/tree.h"

// In each, `file` is relative to `root`. A broken link counts as a file, so that it is reported.
bool has_file(const char *root, const char *file);
// Fails if `file`, which is missing, was saved in other letter case or with another extension.
bool check_not_misnamed(const char *root, const char *file, GError **error);
// Leaves *tree NULL if there is no such file.
bool tree_read_optional(const char *root, const char *file, Tree **tree, GError **error);
