// Follows dbutils.notebook.run: which notebooks a notebook launches, and which those launch in turn.
#pragma once

#include "project/loader.h"

typedef struct Launches Launches;

// It borrows the loader.
Launches *launches_new(Loader *loader);
void launches_free(Launches *launches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launches, launches_free)

// Reads and scans all that the scans (Scan) launch, in one batch for each level. Only an interruption is an error.
bool launches_read(Launches *launches, const GPtrArray *scans, GError **error);

// These take one of the scans that were given to launches_read().

// The names (char *, borrowed) that it is known to launch, at any depth and each once, whether they exist or not.
GPtrArray *launches_names(const Launches *launches, const Scan *scan);
// Of those notebooks and what they include. It is "" if there are none, and NULL if one of them could not be read or
// there may be others.
char *launches_digest(const Launches *launches, const Scan *scan);
