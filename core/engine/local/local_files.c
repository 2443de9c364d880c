#include "engine/local/local_files.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "engine/local/storage.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *local_files_path(const char *typed, GError **error)
{
    const char *bare = g_str_has_prefix(typed, "dbfs:") ? typed + strlen("dbfs:") : typed;
    g_auto(GStrv) parts = g_strsplit(bare, "/", -1);
    if (*bare != '/' || g_strv_contains((const char *const *)parts, ".."))
        return fail_null(error, ERROR_USAGE, "write a whole path without '..', such as /Volumes/main/raw/inbox, not %s",
                         typed);
    return g_canonicalize_filename(bare + strspn(bare, "/"), "/");
}

char *local_files_find(const Settings *settings, const char *path, GError **error)
{
    g_auto(Storage) storage = {0};
    return storage_open(&storage, settings, error) ? g_build_filename(storage.dbfs, path, NULL) : NULL;
}

cJSON *local_files_list(const char *folder, gint64 limit, GError **error)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    if (!dir) {
        file_fail(error, "open", folder);
        return NULL;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(dir));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, text_compare_elements);
    if (names->len > limit)
        g_ptr_array_set_size(names, (int)limit);
    cJSON *entries = cJSON_CreateArray();
    FOR_EACH (const char, name, names) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (stat(path, &status) != 0)
            continue;
        cJSON *entry = json_append_object(entries);
        json_set_text(entry, "name", name);
        json_set_bool(entry, "is_directory", S_ISDIR(status.st_mode));
        if (!S_ISDIR(status.st_mode))
            json_set_int(entry, "file_size", status.st_size);
        json_set_int(entry, "last_modified", status.st_mtime * SECOND);
    }
    return entries;
}

static bool copy(FILE *from, FILE *to)
{
    char block[FILE_BLOCK_SIZE];
    for (size_t count; (count = fread(block, 1, sizeof block, from)) > 0;)
        if (fwrite(block, 1, count, to) != count)
            return false;
    return !ferror(from) && fflush(to) == 0;
}

bool local_files_get(const char *file, FILE *to, GError **error)
{
    g_autoptr(FILE) from = fopen(file, "re");
    return (from && copy(from, to)) || file_fail(error, "copy", file);
}

// The copy grows under a name that Spark does not read, and takes its place once it is whole.
bool local_files_put(const char *file, FILE *from, bool overwrite, GError **error)
{
    if (!overwrite && g_file_test(file, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_CONFLICT, "%s exists already", file);
    g_autofree char *folder = g_path_get_dirname(file);
    g_autofree char *partial = g_build_filename(folder, ".upload-XXXXXX", NULL);
    Fd fd = g_mkdir_with_parents(folder, 0700) == 0 ? g_mkstemp_full(partial, O_WRONLY | O_CLOEXEC, 0666) : -1;
    if (fd < 0)
        return file_fail(error, "write in", folder);
    g_autoptr(FILE) to = fdopen(fd, "w");
    if (copy(from, to) && rename(partial, file) == 0)
        return true;
    file_fail(error, "write", file);
    unlink(partial);
    return false;
}

bool local_files_delete(const char *file, GError **error)
{
    return remove(file) == 0 || file_fail(error, "delete", file);
}
