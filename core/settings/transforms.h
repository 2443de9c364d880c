// The overlay's `_base_catalog` and `transforms`: what is replaced in the sources on their way to the workspace.
#pragma once

#include "settings/project.h"

typedef struct {
    char *pattern;
    char *replace;          // NULL if it needs a variable that is not set, which matters only where the pattern matches
    const char *typed;      // `replace` as the overlay has it, with its variables; NULL for `_base_catalog`
    GError *unknown;        // why it is NULL
    bool whole_identifiers; // the pattern does not match within a longer name
    bool is_secret;         // `replace` must not be shown
} Transform;

// Transform, in order; the one for `_base_catalog` comes first.
GPtrArray *transforms_read(const Settings *settings, GError **error);
// Whether an element of `transforms` says by its names that it puts a secret into the sources.
bool transform_is_secret(const YamlNode *item);
