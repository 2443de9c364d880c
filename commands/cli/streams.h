// When a command waits for the readers of its output: never for a message, a block at a time for bulk data, and for
// everything at its end. A signal ends each of those waits.
#pragma once

#include "cli/output.h"
#include "net/loop.h"

// Never waits.
void streams_write(Stream stream, const char *text);
// For standard output. It collects the data into blocks, and waits for the reader to take the block before, so that
// memory stays flat. False if a write has failed, or if a signal has ended the wait; nothing more is written then.
bool streams_write_bulk(const char *data, gsize length);
// The same for a text that is in memory anyway. After a signal, the rest of it is queued.
void streams_write_document(const char *text, gsize length);
// Sends off the block that is being collected, without waiting.
void streams_flush(void);
// Whether so much is queued that output which is soon out of date should be left out.
bool streams_are_behind(Stream stream);

// Fails with ERROR_FAILED if a write to standard output has failed so far.
bool streams_check(GError **error);
// Waits until everything for the stream has been written, turning `loop` meanwhile unless that is NULL. It fails with
// ERROR_INTERRUPTED if a signal has cut the output short, and with ERROR_FAILED if standard output can't be written.
bool streams_drain(Stream stream, Loop *loop, GError **error);
