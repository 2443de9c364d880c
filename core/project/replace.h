// Applies transforms to text, in linear time and in any bytes, also when the text comes in pieces.
#pragma once

#include "settings/transforms.h"

typedef struct Replacer Replacer;

// Borrows the transforms (Transform), which may be NULL.
Replacer *replacer_new(const GPtrArray *transforms);
void replacer_free(Replacer *replacer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replacer, replacer_free)
// Gives as much of the result as is certain, and the rest with the `last` piece. It is valid until the next call.
// A match of a transform whose replacement is unknown fails, with that transform's error.
const GString *replacer_feed(Replacer *replacer, const char *piece, gsize length, bool last, GError **error);

// The same for a whole text.
char *replace_text(const GPtrArray *transforms, const char *text, GError **error);
