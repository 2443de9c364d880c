// One look at a source: what has happened that the cursor does not know of?
// These give the events as lines of JSON (char *), oldest first. After a failure they are still to come.
#pragma once

#include "watch/source.h"

// The first poll marks the moment from which events count.
GPtrArray *poll_source(const WatchSource *source, Cursor *cursor, GError **error);
// Looks at one run alone, and says whether it is still going.
GPtrArray *poll_run(const WatchSource *source, Cursor *cursor, const char *id, bool *going, GError **error);
// The events of the most recent runs, whether or not they have been reported.
GPtrArray *poll_sample(const WatchSource *source, GError **error);
