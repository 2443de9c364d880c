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

bool places_open(Places *places, const Settings *settings, GError **error)
{
    if (!settings_env(settings) && !settings_require_env(settings, error))
        return false;
    places->local = state_folder(settings_root(settings), "local", error);
    return places->local && open_folder(settings, "data", &places->data, error) &&
           open_folder(settings, "tables", &places->tables, error) &&
           open_folder(settings, "dbfs", &places->dbfs, error);
}

void places_clear(Places *places)
{
    g_free(places->local);
    g_free(places->data);
    g_free(places->tables);
    g_free(places->dbfs);
}

// This waits only while an earlier command's Spark is ending, which takes a few seconds at most.
Fd places_keep_spark(const Places *places, GError **error)
{
    g_autofree char *path = g_build_filename(places->tables, "users", NULL);
    Fd fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    while (fd >= 0 && flock(fd, LOCK_SH) != 0)
        if (errno != EINTR)
            fd_close(&fd);
    if (fd < 0)
        file_fail(error, "lock", path);
    return fd;
}
