// Follows dbutils.notebook.run: which notebooks a notebook launches, and which those launch in turn.
#pragma once

#include "project/loader.h"

typedef struct Launches Launches;

// It borrows the loader.
Launches *launches_new(Loader *loader);
void launches_free(Launches *launches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launches, launches_free)

// Reads and scans all that the scans (Scan) launch, in one batch for each level, and then the plain files that any of
// them uses. Only an interruption is an error.
bool launches_read(Launches *launches, const GPtrArray *scans, GError **error);

// These take one of the scans that were given to launches_read().

// The names (char *, borrowed) that it is known to launch, at any depth and each once, whether they exist or not.
GPtrArray *launches_names(const Launches *launches, const Scan *scan);

typedef struct {
    char *digest;           // owned: of those notebooks and what they include, or that one is missing; "" for none
    bool may_launch_others; // whose names can't be worked out
    bool has_unseen_code;   // one of those notebooks could not be read, or has code that is out of sight
    FileSummary files;      // those that it and they use; incomplete if they may use others
} LaunchSummary;

LaunchSummary launches_summarise(const Launches *launches, const Scan *scan);
