#include "base/file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void fd_close(Fd *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

bool file_fail(GError **error, const char *verb, const char *path)
{
    int cause = errno;
    return fail(error, cause == ENOENT ? ERROR_NOT_FOUND : ERROR_SYSTEM, "cannot %s %s: %s", verb, path,
                g_strerror(cause));
}

static bool read_all(const char *path, gsize limit, GString *content, GError **error)
{
    // Standard input can be a socket, as under Node.js, and that cannot be opened by name.
    g_auto(Fd) fd = g_str_equal(path, "/dev/stdin") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return file_fail(error, "read", path);
    char block[FILE_BLOCK_SIZE];
    for (;;) {
        ssize_t count = read(fd, block, sizeof block);
        if (count == 0)
            return true;
        if (count < 0)
            return file_fail(error, "read", path);
        if (content->len + (gsize)count > limit)
            return fail(error, ERROR_USAGE, "%s is larger than the limit of %zu MB", path, limit / MEGABYTE);
        g_string_append_len(content, block, count);
    }
}

GBytes *file_read(const char *path, gsize limit, GError **error)
{
    g_autoptr(GString) content = g_string_new(NULL);
    if (!read_all(path, limit, content, error))
        return NULL;
    return g_string_free_to_bytes(g_steal_pointer(&content));
}

char *file_read_text(const char *path, gsize limit, GError **error)
{
    g_autoptr(GString) content = g_string_new(NULL);
    if (!read_all(path, limit, content, error))
        return NULL;
    const char *bad;
    if (g_utf8_validate_len(content->str, content->len, &bad)) {
        size_t mark = g_str_has_prefix(content->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        return g_strdup(content->str + mark);
    }
    int line = 1;
    for (const char *at = content->str; at < bad; at++)
        line += *at == '\n';
    return fail_null(error, ERROR_USAGE, "%s:%d: this is not UTF-8 text. Save the file with the UTF-8 encoding.", path,
                     line);
}

FILE *file_temporary(GError **error)
{
    g_autofree char *path = NULL;
    g_autoptr(GError) cause = NULL;
    Fd fd = g_file_open_tmp("databricks-run-XXXXXX", &path, &cause);
    if (fd < 0)
        return fail_null(error, ERROR_SYSTEM, "%s. Point TMPDIR at a folder that can be written.", cause->message);
    unlink(path);
    return fdopen(fd, "w+b");
}

bool file_replace(const char *path, const char *content, gsize length, int mode, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    bool is_private = (mode & (S_IRWXG | S_IRWXO)) == 0;
    if (g_mkdir_with_parents(folder, is_private ? 0700 : 0777) != 0)
        return file_fail(error, "create", folder);
    g_autoptr(GError) cause = NULL;
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    if (!g_file_set_contents_full(path, content, (gssize)length, flags, mode, &cause))
        return fail(error, ERROR_SYSTEM, "cannot write %s: %s", path, cause->message);
    return true;
}

bool file_append(Fd fd, const char *path, const char *line, GError **error)
{
    size_t length = strlen(line);
    ssize_t written = write(fd, line, length);
    if (written == (ssize_t)length)
        return true;
    if (written >= 0) { // the disk filled up: take the fragment back
        int truncated G_GNUC_UNUSED = ftruncate(fd, lseek(fd, 0, SEEK_CUR) - written);
        errno = ENOSPC;
    }
    return file_fail(error, "write", path);
}

void file_sync_folder_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_auto(Fd) fd = open(folder, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        fsync(fd);
}

void sink_to_string(void *string, const char *piece, gsize length)
{
    g_string_append_len(string, piece, (gssize)length);
}

void sink_to_file(void *file, const char *piece, gsize length)
{
    fwrite(piece, 1, length, file);
}

void file_stream(FILE *file, Sink sink, void *data)
{
    char block[FILE_BLOCK_SIZE];
    fseeko(file, 0, SEEK_SET);
    for (gsize length = sizeof block; length == sizeof block;) {
        length = fread(block, 1, sizeof block, file);
        sink(data, block, length);
    }
}

void file_remove_tree(const char *path)
{
    if (unlink(path) == 0 || g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return;
    g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        file_remove_tree(child);
    }
    rmdir(path);
}

char *state_folder(const char *project, const char *name, GError **error)
{
    g_autofree char *folder = g_build_filename(project, ".databricks-run", name, NULL);
    g_autofree char *ignore = g_build_filename(project, ".databricks-run", ".gitignore", NULL);
    if (g_mkdir_with_parents(folder, 0700) != 0) {
        file_fail(error, "create", folder);
        error_append(error, "The project's folder must be writable: it keeps the record of what has run.");
        return NULL;
    }
    if (access(ignore, F_OK) != 0 && !file_replace(ignore, "*\n", 2, 0600, error))
        return NULL;
    return g_steal_pointer(&folder);
}
