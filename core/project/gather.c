#include "project/gather.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "settings/credentials.h"
#include "settings/profiles.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Links to folders can make a few files appear under very many names, even without a loop.
#define MOST_ENTRIES 100000

typedef struct {
    const char *folder;
    char real_folder[PATH_MAX];
    const GPtrArray *exclude;
    GHashTable *files;
    GArray *private; // struct stat: what is never deployed, however it is reached
    guint entries;
} SourceWalk;

// The folders that the walk is inside of, innermost first.
typedef struct Ancestor {
    struct stat status;
    const struct Ancestor *parent;
} Ancestor;

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_excluded(const SourceWalk *walk, const char *relative, const char *base)
{
    for (guint i = 0; walk->exclude && i < walk->exclude->len; i++) {
        const char *glob = walk->exclude->pdata[i];
        const char *pattern = g_str_has_prefix(glob, "./") ? glob + 2 : glob;
        if (fnmatch(pattern, relative, 0) == 0 || fnmatch(pattern, base, 0) == 0)
            return true;
    }
    return false;
}

// "scratch/" and "scratch/*" both leave out the whole folder.
static bool is_excluded_folder(const SourceWalk *walk, const char *relative)
{
    g_autofree char *slashed = g_strconcat(relative, "/", NULL);
    return is_excluded(walk, slashed, slashed);
}

// A copy of the credentials, such as an editor's backup or credentials.prod.yaml, is as secret as they are.
static bool has_private_name(const char *path)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    const char *base = strrchr(lower, '/');
    g_autofree char *folder = g_strndup(lower, (gsize)(base - lower));
    bool is_copy = g_str_has_suffix(folder, "/config") && fnmatch("*credentials*.y*ml*", base, 0) == 0;
    return is_copy || fnmatch("/credentials.y*ml*", base, 0) == 0 || strstr(path, "/.databricks-run/");
}

static bool is_private(const SourceWalk *walk, const struct stat *status)
{
    for (guint i = 0; i < walk->private->len; i++)
        if (same_file(&g_array_index(walk->private, struct stat, i), status))
            return true;
    return false;
}

// What follows the sources' folder in a real path, or NULL if it lies outside.
static const char *below_sources(const SourceWalk *walk, const char *real)
{
    gsize length = strlen(walk->real_folder);
    bool inside = strncmp(real, walk->real_folder, length) == 0 && (real[length] == '/' || !real[length]);
    return inside ? real + length : NULL;
}

// Sets *wanted unless what the path leads to is private.
static bool follow(const SourceWalk *walk, const char *path, struct stat *status, bool *wanted, GError **error)
{
    char real[PATH_MAX];
    if (!realpath(path, real) || stat(real, status) != 0) {
        if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            return file_fail(error, "read", path);
        return fail(error, ERROR_USAGE, "%s is a link that leads nowhere, or in a loop. Remove or exclude it.", path);
    }
    const char *below = below_sources(walk, real);
    *wanted = !has_private_name(real) && !is_private(walk, status);
    // Hidden files, such as .env, are no part of the sources, so a link to one leads out of them too.
    bool leads_out = !below || (*wanted && strstr(below, "/."));
    if (!leads_out)
        return true;
    return fail(error, ERROR_USAGE,
                "%s is a link that leads out of the sources, to %s. Replace it with a copy, or exclude it.", path,
                real);
}

static bool gather_folder(SourceWalk *walk, const char *relative, const Ancestor *self, GError **error);

static bool gather_entry(SourceWalk *walk, const char *relative, const Ancestor *parent, GError **error)
{
    g_autofree char *path = g_build_filename(walk->folder, relative, NULL);
    if (has_private_name(path) || (g_file_test(path, G_FILE_TEST_IS_DIR) && is_excluded_folder(walk, relative)))
        return true;
    Ancestor self = {.parent = parent};
    bool wanted = false;
    if (!follow(walk, path, &self.status, &wanted, error))
        return false;
    if (!wanted)
        return true;
    if (!g_utf8_validate(relative, -1, NULL) || strpbrk(relative, "\r\n\t\033")) {
        g_autofree char *printable = text_one_line(path, PATH_MAX);
        return fail(error, ERROR_USAGE, "the name of %s is not printable UTF-8 text. Rename or exclude it.", printable);
    }
    if (S_ISREG(self.status.st_mode)) {
        g_hash_table_replace(walk->files, g_strdup(relative), g_steal_pointer(&path));
        return true;
    }
    if (!S_ISDIR(self.status.st_mode))
        return fail(error, ERROR_USAGE, "%s is neither a file nor a folder. Remove or exclude it.", path);
    for (const Ancestor *above = parent; above; above = above->parent)
        if (same_file(&above->status, &self.status))
            return fail(error, ERROR_USAGE, "%s is a link that loops back to a folder above it. Remove or exclude it.",
                        path);
    return gather_folder(walk, relative, &self, error);
}

static bool gather_folder(SourceWalk *walk, const char *relative, const Ancestor *self, GError **error)
{
    g_autofree char *path = g_build_filename(walk->folder, relative, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) folder = g_dir_open(path, 0, &cause);
    if (!folder)
        return fail(error, ERROR_SYSTEM, "%s", cause->message);
    for (const char *base = g_dir_read_name(folder); base; base = g_dir_read_name(folder)) {
        g_autofree char *entry = g_build_filename(relative, base, NULL);
        if (*base == '.' || streq(base, "__pycache__") || is_excluded(walk, entry, base))
            continue;
        walk->entries++;
        if (walk->entries > MOST_ENTRIES)
            return fail(error, ERROR_USAGE, "%s holds more than %d files and folders. Exclude some.", walk->folder,
                        MOST_ENTRIES);
        if (!gather_entry(walk, entry, self, error))
            return false;
    }
    return true;
}

static void add_private(GArray *private, const char *folder, const char *name)
{
    g_autofree char *path = name && *name ? g_canonicalize_filename(name, folder) : NULL;
    struct stat status;
    if (path && stat(path, &status) == 0)
        g_array_append_val(private, status);
}

bool gather_files(const char *project, const char *folder, const GPtrArray *exclude, GHashTable *files, GError **error)
{
    static const char *const own[] = {CREDENTIALS_FILE, ".databricks-run", "ops.log", "patches"};
    g_autoptr(GArray) private = g_array_new(false, false, sizeof(struct stat));
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        add_private(private, project, own[i]);
    g_autofree char *profiles = profiles_path();
    add_private(private, NULL, profiles);
    add_private(private, NULL, g_getenv("DATABRICKS_OIDC_TOKEN_FILEPATH"));

    SourceWalk walk = {.folder = folder, .exclude = exclude, .files = files, .private = private};
    Ancestor top = {0};
    if (!realpath(folder, walk.real_folder) || stat(folder, &top.status) != 0)
        return file_fail(error, "read", folder);
    return gather_folder(&walk, "", &top, error);
}
