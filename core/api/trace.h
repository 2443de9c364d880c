// The text of a failure, as a person can read it.
#pragma once

#include <glib.h>

#define TRACE_LINES_SHOWN 120

// An error, a trace or a cell's output as printable text. The server may have coloured it with escape sequences or
// with HTML. NULL gives NULL.
char *trace_as_plain_text(const char *text);
// A trace in about `most_lines` lines. Long runs of Java frames go first, and then lines from the middle, but never one
// that points at the notebook's code or names a cause. NULL gives NULL.
char *trace_shorten(const char *trace, guint most_lines);
