// Records as a local file of JSON Lines that a warehouse can read, and the query that reads it.
#pragma once

#include "base/file.h"

typedef struct {
    FILE *file; // temporary, and flushed
    char *schema;
    guint rows;
} Staging;

// `text` is as records_read() takes it, and `name` is for messages. Having no record is ERROR_USAGE.
Staging *staging_new(const char *text, const char *name, GError **error);
void staging_free(Staging *staging);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Staging, staging_free)

// The SELECT that gives the rows, once the file is at `path`. It fails rather than turn a value into NULL.
char *staging_query(const Staging *staging, const char *path);
