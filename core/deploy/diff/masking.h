// Keeps the secrets that transforms put into the sources out of a diff.
#pragma once

#include <glib.h>

// Hides the secrets of the transforms (Transform) in both texts, which it replaces. The workspace may hold an earlier
// secret that we no longer know, so what stands there in a secret's place is hidden too.
void mask_secrets(const GPtrArray *transforms, char **live, char **local);
