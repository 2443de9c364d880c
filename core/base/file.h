// Local files: bounded reads, whole writes and locks.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

#define MEGABYTE ((gsize)1024 * 1024)
// How much of a file is read at a time.
#define FILE_BLOCK_SIZE 65536
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

// A file descriptor, or -1, that g_auto() closes.
typedef int Fd;
void fd_close(Fd *fd);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fd, fd_close)

// Sets "cannot VERB PATH: reason" from errno: ERROR_NOT_FOUND for a missing file, else ERROR_SYSTEM. Always false.
bool file_fail(GError **error, const char *verb, const char *path);
// The content, followed by a NUL that its size does not count. More than `limit` bytes is ERROR_USAGE.
GBytes *file_read(const char *path, gsize limit, GError **error);
// The content without a byte order mark. What is not UTF-8 is ERROR_USAGE, with the line and the fix.
char *file_read_text(const char *path, gsize limit, GError **error);
// A file without a name. Unlike tmpfile(), it honours TMPDIR.
FILE *file_temporary(GError **error);
// Replaces the file in one step, durably, creating its folders.
bool file_replace(const char *path, const char *content, gsize length, int mode, GError **error);
// Appends a line to a file opened with O_APPEND: all of it or none, whoever else is appending.
bool file_append(Fd fd, const char *path, const char *line, GError **error);
// Makes the creation or removal of `path` durable.
void file_sync_folder_of(const char *path);
// Removes a file, or a folder with all that is in it, as far as it can. A link is removed, never followed.
void file_remove_tree(const char *path);

// Takes some content, piece by piece.
typedef void (*Sink)(void *data, const char *piece, gsize length);
void sink_to_string(void *string, const char *piece, gsize length); // a GString
void sink_to_file(void *file, const char *piece, gsize length);     // a FILE, whose owner checks for errors
// Gives a sink all of an open file, from its start.
void file_stream(FILE *file, Sink sink, void *data);

// PROJECT/.databricks-run/NAME, made if need be: private to its owner and ignored by git.
char *state_folder(const char *project, const char *name, GError **error);
