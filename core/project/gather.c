#include "project/gather.h"

#include "base/each.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "project/git.h"
#include "project/globs.h"
#include "project/ignored.h"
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
    const Gathering *gathering;
    char real_folder[PATH_MAX];
    Ignorer *ignorer; // NULL if git is not asked
    GArray *private;  // struct stat: what is never deployed, however it is reached
    guint entries;
} SourceWalk;

// A file or folder that the walk has come upon.
typedef struct SourceEntry {
    const struct SourceEntry *parent;
    char *relative;
    char *real; // the same, after following links: git knows it by this name
    struct stat status;
    bool is_ignored, is_included; // it is, or a folder above it
} SourceEntry;

static void source_entry_free(SourceEntry *entry)
{
    g_free(entry->relative);
    g_free(entry->real);
    g_free(entry);
}

static bool same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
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

// Sets the entry's status and real name, and sets *wanted unless what the path leads to is private.
static bool follow(const SourceWalk *walk, const char *path, SourceEntry *entry, bool *wanted, GError **error)
{
    if (lstat(path, &entry->status) != 0)
        return file_fail(error, "read", path);
    char real[PATH_MAX];
    g_snprintf(real, sizeof real, "%s/%s", walk->real_folder, entry->real);
    if (S_ISLNK(entry->status.st_mode) && (!realpath(path, real) || stat(real, &entry->status) != 0))
        return fail(error, ERROR_USAGE, "%s is a link that leads nowhere, or in a loop. Remove or exclude it.", path);
    const char *below = below_sources(walk, real);
    *wanted = !has_private_name(real) && !is_private(walk, &entry->status);
    // Hidden files, such as .env, are no part of the sources, so a link to one leads out of them too.
    if (!below || (*wanted && strstr(below, "/.")))
        return fail(error, ERROR_USAGE,
                    "%s is a link that leads out of the sources, to %s. Replace it with a copy, or exclude it.", path,
                    real);
    text_assign(&entry->real, *below ? below + 1 : ".");
    return true;
}

static char *path_of(const SourceWalk *walk, const SourceEntry *entry)
{
    return g_build_filename(walk->gathering->folder, entry->relative, NULL);
}

static char *join(const char *folder, const char *base)
{
    return *folder ? g_strconcat(folder, "/", base, NULL) : g_strdup(base);
}

// Adds what is in a folder to `entries`, unless it is hidden or excluded.
static bool read_folder(const SourceWalk *walk, const SourceEntry *parent, GPtrArray *entries, GError **error)
{
    const Gathering *gathering = walk->gathering;
    g_autofree char *path = path_of(walk, parent);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) folder = g_dir_open(path, 0, &cause);
    if (!folder)
        return fail(error, ERROR_SYSTEM, "%s", cause->message);
    bool includes_all = parent->is_included || globs_match_folder(gathering->include, parent->relative);
    const char *base = g_dir_read_name(folder);
    // Deploying would leave its code out, or remove it.
    if (!base && walk->ignorer && git_is_submodule(path))
        return fail(error, ERROR_USAGE,
                    "%s is a submodule that is not checked out. Run `git submodule update --init`, or exclude it.",
                    path);
    for (; base; base = g_dir_read_name(folder)) {
        if (walk->ignorer && streq(base, ".git") && parent->parent)
            ignorer_notice_checkout(walk->ignorer, parent->real);
        if (walk->ignorer && streq(base, ".gitignore"))
            ignorer_notice_gitignore(walk->ignorer);
        g_autofree char *relative = join(parent->relative, base);
        if (*base == '.' || streq(base, "__pycache__") || globs_match(gathering->exclude, relative))
            continue;
        SourceEntry *entry = g_new(SourceEntry, 1);
        *entry = (SourceEntry){parent, .real = join(parent->real, base), .is_ignored = parent->is_ignored};
        entry->is_included = includes_all || globs_match(gathering->include, relative);
        entry->relative = g_steal_pointer(&relative);
        g_ptr_array_add(entries, entry);
    }
    return true;
}

static bool mark_ignored(const SourceWalk *walk, const GPtrArray *entries, GError **error)
{
    if (!walk->ignorer) {
        FOR_EACH (SourceEntry, entry, entries) {
            g_autofree char *path = path_of(walk, entry);
            entry->is_ignored |= folder_holds_packages(path);
        }
        return true;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const SourceEntry, entry, entries)
        if (!entry->is_ignored && !entry->is_included)
            g_ptr_array_add(names, entry->real);
    g_autoptr(GHashTable) ignored = ignorer_match(walk->ignorer, names, error);
    if (!ignored)
        return false;
    FOR_EACH (SourceEntry, entry, entries)
        entry->is_ignored |= g_hash_table_contains(ignored, entry->real);
    return true;
}

// An ignored folder is opened only if `include` may want something in it. "*.whl" does not mean installed packages.
static bool is_searched(const SourceWalk *walk, const SourceEntry *entry)
{
    const GPtrArray *include = walk->gathering->include;
    if (!include || include->len == 0)
        return false;
    g_autofree char *path = path_of(walk, entry);
    return g_file_test(path, G_FILE_TEST_IS_DIR) &&
           globs_reach_into(include, entry->relative, folder_holds_packages(path));
}

// Whether it stays here, which is then recorded.
static bool hold_back(const SourceWalk *walk, const SourceEntry *entry)
{
    if (!entry->is_ignored || entry->is_included || is_searched(walk, entry))
        return false;
    if (walk->gathering->ignored)
        g_hash_table_add(walk->gathering->ignored, g_strdup(entry->relative));
    return true;
}

// Adds the entry to `wanted` unless it is private or excluded, and to `links` too if it is one.
static bool examine(SourceWalk *walk, SourceEntry *entry, GPtrArray *wanted, GPtrArray *links, GError **error)
{
    const Gathering *gathering = walk->gathering;
    if (++walk->entries > MOST_ENTRIES)
        return fail(error, ERROR_USAGE, "%s holds more than %d files and folders. Exclude some.", gathering->folder,
                    MOST_ENTRIES);
    g_autofree char *path = path_of(walk, entry), *own_name = g_strdup(entry->real);
    if (has_private_name(path))
        return true;
    if (globs_match_folder(gathering->exclude, entry->relative) && g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    bool is_wanted = false;
    if (!follow(walk, path, entry, &is_wanted, error))
        return false;
    if (is_wanted)
        g_ptr_array_add(wanted, entry);
    if (is_wanted && !streq(own_name, entry->real))
        g_ptr_array_add(links, entry);
    return true;
}

// Takes a file, or adds a folder to `deeper`.
static bool take(const SourceWalk *walk, SourceEntry *entry, GPtrArray *deeper, GError **error)
{
    g_autofree char *path = path_of(walk, entry);
    if (!g_utf8_validate(entry->relative, -1, NULL) || strpbrk(entry->relative, "\r\n\t\033")) {
        g_autofree char *printable = text_one_line(path, PATH_MAX);
        return fail(error, ERROR_USAGE, "the name of %s is not printable UTF-8 text. Rename or exclude it.", printable);
    }
    if (S_ISREG(entry->status.st_mode)) {
        g_hash_table_replace(walk->gathering->files, g_strdup(entry->relative), g_steal_pointer(&path));
        return true;
    }
    if (!S_ISDIR(entry->status.st_mode))
        return fail(error, ERROR_USAGE, "%s is neither a file nor a folder. Remove or exclude it.", path);
    for (const SourceEntry *above = entry->parent; above; above = above->parent)
        if (same_file(&above->status, &entry->status))
            return fail(error, ERROR_USAGE, "%s is a link that loops back to a folder above it. Remove or exclude it.",
                        path);
    g_ptr_array_add(deeper, entry);
    return true;
}

// Goes down a level at a time, so that git is asked once for each, and an ignored folder is never opened.
static bool gather_level(SourceWalk *walk, const GPtrArray *folders, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)source_entry_free);
    FOR_EACH (const SourceEntry, folder, folders)
        if (!read_folder(walk, folder, entries, error))
            return false;
    if (!mark_ignored(walk, entries, error))
        return false;
    g_autoptr(GPtrArray) wanted = g_ptr_array_new(), links = g_ptr_array_new(), deeper = g_ptr_array_new();
    FOR_EACH (SourceEntry, entry, entries)
        if (!hold_back(walk, entry) && !examine(walk, entry, wanted, links, error))
            return false;
    // A link to something that is ignored must not carry it along.
    if (!mark_ignored(walk, links, error))
        return false;
    FOR_EACH (SourceEntry, entry, wanted)
        if (!hold_back(walk, entry) && !take(walk, entry, deeper, error))
            return false;
    return deeper->len == 0 || gather_level(walk, deeper, error);
}

static void add_private(GArray *private, const char *folder, const char *name)
{
    g_autofree char *path = name && *name ? g_canonicalize_filename(name, folder) : NULL;
    struct stat status;
    if (path && stat(path, &status) == 0)
        g_array_append_val(private, status);
}

// A folder in patches/ is an environment's if it holds notebooks/. Anything else there is a source like any other.
static void add_private_patches(GArray *private, const char *project)
{
    g_autofree char *patches = g_build_filename(project, "patches", NULL);
    g_autoptr(GDir) folder = g_dir_open(patches, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *notebooks = g_build_filename(patches, name, "notebooks", NULL);
        if (g_file_test(notebooks, G_FILE_TEST_IS_DIR))
            add_private(private, patches, name);
    }
}

bool gather_files(const Gathering *gathering, GError **error)
{
    static const char *const own[] = {CREDENTIALS_FILE, ".databricks-run", "ops.log"};
    g_autoptr(GArray) private = g_array_new(false, false, sizeof(struct stat));
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        add_private(private, gathering->project, own[i]);
    add_private_patches(private, gathering->project);
    g_autofree char *profiles = profiles_path();
    add_private(private, NULL, profiles);
    add_private(private, NULL, g_getenv("DATABRICKS_OIDC_TOKEN_FILEPATH"));

    SourceWalk walk = {gathering, .private = private};
    SourceEntry top = {.relative = "", .real = ""};
    if (!realpath(gathering->folder, walk.real_folder) || stat(gathering->folder, &top.status) != 0)
        return file_fail(error, "read", gathering->folder);
    g_autoptr(Ignorer) ignorer = gathering->ignored ? ignorer_new(gathering->project, walk.real_folder) : NULL;
    walk.ignorer = ignorer;
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    g_ptr_array_add(folders, &top);
    return gather_level(&walk, folders, error);
}
