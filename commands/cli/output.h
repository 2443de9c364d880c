// Writes to standard output and standard error without waiting for whoever reads them.
//
// A pipe that nobody reads, or a terminal stopped with Ctrl-S, blocks write(). O_NONBLOCK is no way out, because the
// flag is shared with the parent process. So the bytes are queued, and a thread writes them. Where both streams are the
// same file they share a queue, which keeps their order.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum { STREAM_OUT, STREAM_ERR, STREAMS } Stream;

// Queues a copy of the bytes.
void output_write(Stream stream, const char *data, gsize length);
// Waits, for that long at most, until no more than `backlog` bytes are queued. Returns whether that is so.
bool output_wait(Stream stream, gsize backlog, gint64 microseconds);
// Whether the reader has stopped taking bytes, at this moment.
bool output_is_blocked(Stream stream);
// The errno of the first write that failed, or 0. What follows a failed write is dropped.
int output_errno(Stream stream);
