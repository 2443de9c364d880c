// Reads and scans notebooks, each once, in as few batches as their %run targets allow.
#pragma once

#include "plan/candidate.h"

typedef struct Reader Reader;

// It borrows all three.
Reader *reader_new(Sources *sources, const Settings *settings, const RunSettings *overrides);
void reader_free(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)

// Fetches notebooks (char *) and, level by level, what they %run. It is an error if one of `names` is gone.
bool reader_fetch(Reader *reader, const GPtrArray *names, GError **error);
// The one vertex for a name, which the reader owns. Unless it has been fetched it is a barrier, because of `unread`.
Vertex *reader_vertex(Reader *reader, const char *name, const char *unread);

// The names (char *, borrowed) that a notebook %runs, and that those %run in turn.
GPtrArray *reader_included(const Reader *reader, const char *name);
// Whether one of a notebook's %run cells passes widget values.
bool reader_runs_with_arguments(const Reader *reader, const Vertex *vertex);
// Fails if none of the vertices mentions one of the flags' parameters, and it nearly matches one of their widgets.
bool reader_check_parameters(const Reader *reader, const GPtrArray *vertices, GError **error);
