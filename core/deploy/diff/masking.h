// Keeps the secrets that transforms put into the sources out of a diff.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Hides the secrets of the transforms (Transform) in both texts, which it replaces. If the workspace's
// `may_hold_secret`, that may be an earlier one that we no longer know, so each line that only it has is hidden too.
void mask_secrets(const GPtrArray *transforms, bool may_hold_secret, char **live, char **local);
