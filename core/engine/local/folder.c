#include "engine/local/folder.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

Fd folder_lock(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "lock", NULL);
    Fd fd = g_mkdir_with_parents(folder, 0700) == 0 ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        return fd;
    if (errno == EWOULDBLOCK)
        g_set_error(error, ERROR_DOMAIN, ERROR_CONFLICT, "%s is in use", folder);
    else
        file_fail(error, "lock", path);
    fd_close(&fd);
    return -1;
}

bool folder_in_use(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "lock", NULL);
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    // A shared lock, so that two who are only asking don't mistake each other for the owner.
    return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0;
}

bool folder_has(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return access(path, F_OK) == 0;
}

FILE *folder_create(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    FILE *file = g_mkdir_with_parents(parent, 0700) == 0 ? fopen(path, "we") : NULL;
    if (!file)
        file_fail(error, "create", path);
    return file;
}

bool folder_flush(const char *folder, const char *name, FILE *file, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return (fflush(file) == 0 && !ferror(file)) || file_fail(error, "write", path);
}

bool folder_write(const char *folder, const char *name, const char *text, GError **error)
{
    g_autoptr(FILE) file = folder_create(folder, name, error);
    if (file)
        fputs(text, file);
    return file && folder_flush(folder, name, file, error);
}

void folder_discard(const char *folder)
{
    if (!folder_in_use(folder))
        file_remove_tree(folder);
}

static void subfolder_free(void *data)
{
    Subfolder *subfolder = data;
    g_free(subfolder->path);
    g_free(subfolder);
}

static int compare_ages(const void *a, const void *b)
{
    gint64 first = (*(Subfolder *const *)a)->age, second = (*(Subfolder *const *)b)->age;
    return (first > second) - (first < second);
}

GPtrArray *folder_list(const char *folder)
{
    GPtrArray *subfolders = g_ptr_array_new_with_free_func(subfolder_free);
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        Subfolder *subfolder = g_new0(Subfolder, 1);
        subfolder->path = g_build_filename(folder, name, NULL);
        GStatBuf status;
        subfolder->age = g_lstat(subfolder->path, &status) == 0 ? time(NULL) - status.st_mtime : 0;
        g_ptr_array_add(subfolders, subfolder);
    }
    g_ptr_array_sort(subfolders, compare_ages);
    return subfolders;
}
