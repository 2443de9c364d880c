// Turns one local file into what the workspace receives.
#pragma once

#include "base/file.h"
#include "notebook/notebook.h"

// How the advice about a file that cannot be deployed ends.
#define OR_EXCLUDE_IT "or leave it out with an overlay's `exclude` or a bundle's `sync.exclude`."

typedef struct {
    char *name; // below the workspace folder; a notebook's has no extension
    char *path; // the local file, absolute
    Format format;
    Language language;
    bool patch; // it comes from the environment's patches, so no transform applies
} Item;

// Sets the item's format and language from the start of its file, and refuses what the workspace would not take for
// what it is.
bool content_identify(Item *item, GError **error);
// `transforms` holds Transform, and may be NULL.
bool content_stream(const Item *item, const GPtrArray *transforms, Sink sink, void *data, GError **error);
