#include "engine/local/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

static bool open_folder(const Settings *settings, const char *kind, char **folder, GError **error)
{
    g_autofree char *env = g_uri_escape_string(settings_env(settings), NULL, true);
    g_autofree char *name = g_build_filename("local", kind, env, NULL);
    *folder = state_folder(settings_root(settings), name, error);
    return *folder != NULL;
}

bool storage_open(Storage *storage, const Settings *settings, GError **error)
{
    if (!settings_env(settings) && !settings_require_env(settings, error))
        return false;
    storage->local = state_folder(settings_root(settings), "local", error);
    return storage->local && open_folder(settings, "data", &storage->data, error) &&
           open_folder(settings, "tables", &storage->tables, error) &&
           open_folder(settings, "dbfs", &storage->dbfs, error);
}

void storage_clear(Storage *storage)
{
    g_free(storage->local);
    g_free(storage->data);
    g_free(storage->tables);
    g_free(storage->dbfs);
}

// This waits only while an earlier command's Spark is ending, which takes a few seconds at most.
Fd storage_keep_spark(const Storage *storage, GError **error)
{
    g_autofree char *path = g_build_filename(storage->tables, "users", NULL);
    Fd fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    while (fd >= 0 && flock(fd, LOCK_SH) != 0)
        if (errno != EINTR)
            fd_close(&fd);
    if (fd < 0)
        file_fail(error, "lock", path);
    return fd;
}
