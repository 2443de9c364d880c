#include "bundle/sync.h"

#include "base/each.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "bundle/config/types.h"
#include "bundle/job.h"
#include "bundle/local_path.h"
#include "project/git.h"

#include <sys/stat.h>

// These stay here whatever the patterns say: they hold credentials and records of runs.
#define PRIVATE_NAMES ".git .databricks .databricks-run .databrickscfg .ssh ops.log"
#define ANY_FOLDERS "(.*/)?"

typedef struct {
    const char *root;
    IgnoreRules *ignore_rules; // NULL to look at every file
    GPtrArray *wanted;         // GRegex; NULL to take every file that is looked at
    GHashTable *files;         // the result: a set of names
    bool skips_hidden;
} SyncWalk;

// The entries of a list under `sync`, each relative to the file that holds it.
static const YamlNode *read_entries(Resolver *resolver, const char *setting, GError **error)
{
    const YamlNode *entries = resolver_section(resolver, setting, NODE_LIST, error);
    if (!entries)
        return NULL;
    FOR_EACH (const YamlNode, entry, entries->children)
        if (!node_check_kind(entry, NODE_TEXT, error))
            return NULL;
    return entries;
}

// As for the Databricks CLI, a slash at the start makes no difference.
static char *entry_path(const Bundle *bundle, const YamlNode *entry)
{
    return path_beside(bundle->root, entry, entry->text + strspn(entry->text, "/"));
}

char *sync_find_root(Resolver *resolver, GError **error)
{
    const YamlNode *entries = read_entries(resolver, "sync.paths", error);
    if (!entries)
        return NULL;
    char *root = g_strdup(resolver->bundle->root);
    FOR_EACH (const YamlNode, entry, entries->children) {
        g_autofree char *path = entry_path(resolver->bundle, entry);
        while (!path_below(root, path))
            path_go_up(&root);
    }
    return root;
}

// The patterns are like git's, but the Databricks CLI anchors one at the top only if it names a folder and then an
// extension, as "dist/*.whl" does. Any other matches at every depth. A folder matches with all that is in it.
static GRegex *compile_pattern(const char *pattern, GError **error)
{
    const char *slash = strchr(pattern, '/');
    g_autoptr(GString) regex = g_string_new(slash && strstr(slash, "*.") ? "^" : "(^|/)");
    for (const char *at = pattern; *at; at++) {
        if (g_str_has_prefix(at, "**/")) {
            g_string_append(regex, g_str_has_suffix(regex->str, ANY_FOLDERS) ? "" : ANY_FOLDERS);
            at += strlen("*/");
        } else if (*at == '*') {
            g_string_append(regex, "[^/]*");
        } else if (strchr("\\.+?(){}|^$", *at)) {
            g_string_append_printf(regex, "\\%c", *at);
        } else {
            g_string_append_c(regex, *at);
        }
    }
    g_string_append(regex, "(/|$)");
    return g_regex_new(regex->str, G_REGEX_RAW, 0, error);
}

static GPtrArray *read_patterns(const DeclaredJob *job, const char *setting, GError **error)
{
    const YamlNode *entries = read_entries(job->resolver, setting, error);
    if (!entries)
        return NULL;
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
    FOR_EACH (const YamlNode, entry, entries->children) {
        if (*entry->text == '!')
            return node_fail_null(entry, error, "a pattern that starts with ! is not supported. Narrow the others.");
        g_autofree char *path = entry_path(job->resolver->bundle, entry);
        g_autofree char *relative = path_relative(job->sync_root, path);
        GRegex *pattern = compile_pattern(relative, NULL);
        if (!pattern)
            return node_fail_null(entry, error, "'%s' is not a pattern. Check its brackets.", entry->text);
        g_ptr_array_add(patterns, pattern);
    }
    return g_steal_pointer(&patterns);
}

// With many stars the usual search can give up, which must not pass for no match. The other one is slower, and doesn't.
static bool matches(const GRegex *pattern, const char *name)
{
    g_autoptr(GError) cause = NULL;
    return g_regex_match_full(pattern, name, -1, 0, 0, NULL, &cause) ||
           (cause && g_regex_match_all(pattern, name, 0, NULL));
}

static bool matches_any(const GPtrArray *patterns, const char *name)
{
    FOR_EACH (const GRegex, pattern, patterns)
        if (matches(pattern, name))
            return true;
    return false;
}

static bool is_private(const char *name)
{
    g_autofree char *base = g_path_get_basename(name);
    return text_in(base, PRIVATE_NAMES) || streq(name, ".deploy") || streq(name, CREDENTIALS_FILE) ||
           g_str_has_suffix(name, "/" CREDENTIALS_FILE);
}

// Takes a file, or adds a folder's names to `deeper`. Links are not followed.
static bool visit(const SyncWalk *walk, const char *name, GPtrArray *deeper, GError **error)
{
    g_autofree char *path = g_build_filename(walk->root, name, NULL);
    struct stat status;
    if (lstat(path, &status) != 0)
        return file_fail(error, "read", path);
    if (S_ISREG(status.st_mode) && (!walk->wanted || matches_any(walk->wanted, name)))
        g_hash_table_add(walk->files, g_strdup(name));
    if (!S_ISDIR(status.st_mode))
        return true;
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    if (!folder)
        return file_fail(error, "read", path);
    for (const char *inner = g_dir_read_name(folder); inner; inner = g_dir_read_name(folder))
        g_ptr_array_add(deeper, streq(name, ".") ? g_strdup(inner) : g_build_filename(name, inner, NULL));
    return true;
}

// Goes down a level at a time, so that git is asked once for each, and an ignored folder is never opened.
static bool walk_from(const SyncWalk *walk, const GPtrArray *names, GError **error)
{
    if (!names->len)
        return true;
    g_autoptr(GHashTable) ignored = NULL;
    if (walk->ignore_rules) {
        ignored = ignore_rules_match(walk->ignore_rules, names, error);
        if (!ignored)
            return false;
    }
    g_autoptr(GPtrArray) deeper = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const char, name, names) {
        bool is_ignored = ignored && !streq(name, ".") && g_hash_table_contains(ignored, name);
        bool is_hidden = !streq(name, ".") && (*name == '.' || strstr(name, "/."));
        if (is_ignored || is_private(name) || (is_hidden && walk->skips_hidden))
            continue;
        if (!visit(walk, name, deeper, error))
            return false;
    }
    return walk_from(walk, deeper, error);
}

// The names at which the walk starts: those of `sync.paths`, or else the bundle's root.
static GPtrArray *read_starts(const DeclaredJob *job, GError **error)
{
    const Bundle *bundle = job->resolver->bundle;
    const YamlNode *entries = read_entries(job->resolver, "sync.paths", error);
    if (!entries)
        return NULL;
    g_autoptr(GPtrArray) starts = g_ptr_array_new_with_free_func(g_free);
    if (!node_find(bundle->config, "sync.paths"))
        g_ptr_array_add(starts, g_strdup("."));
    FOR_EACH (const YamlNode, entry, entries->children) {
        g_autofree char *path = entry_path(bundle, entry);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return node_fail_null(entry, error, "there is no file or folder %s.", entry->text);
        g_ptr_array_add(starts, path_relative(job->sync_root, path));
    }
    return g_steal_pointer(&starts);
}

static bool add_not_ignored(const DeclaredJob *job, GHashTable *files, GError **error)
{
    g_autoptr(GPtrArray) starts = read_starts(job, error);
    if (!starts)
        return false;
    g_autoptr(IgnoreRules) rules = ignore_rules_new(job->sync_root, error);
    if (!rules)
        return false;
    // Nobody has said that the folder around a job file is meant for a workspace, as a bundle says of its own.
    SyncWalk walk = {job->sync_root, rules, .files = files, .skips_hidden = job->resolver->bundle->is_job_file};
    return walk_from(&walk, starts, error);
}

static bool add_included(const DeclaredJob *job, GHashTable *files, GError **error)
{
    g_autoptr(GPtrArray) patterns = read_patterns(job, "sync.include", error);
    if (!patterns)
        return false;
    g_autoptr(GPtrArray) starts = g_ptr_array_new();
    if (patterns->len)
        g_ptr_array_add(starts, ".");
    return walk_from(&(SyncWalk){job->sync_root, .wanted = patterns, .files = files}, starts, error);
}

static bool uses_file_path(const DeclaredJob *job)
{
    g_autofree char *settings = json_print(job->settings);
    return strstr(settings, job->file_path) != NULL;
}

static bool check_root_of_job_file(const DeclaredJob *job, GError **error)
{
    if (!job->resolver->bundle->is_job_file || !path_below(job->sync_root, g_get_home_dir()))
        return true;
    return fail(error, ERROR_USAGE,
                "%s: this job names a local file, so all of %s would be uploaded, and that holds your home folder. "
                "Move the job and its files to a folder of their own, and run it there.",
                job->origin, job->sync_root);
}

// A task would fail for lack of such a file, but only after those before it had run.
static bool check_sources_are_synced(const DeclaredJob *job, const GPtrArray *names, GError **error)
{
    g_autoptr(GHashTable) synced = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (char, name, names)
        g_hash_table_add(synced, name);
    FOR_EACH (const DeclaredTask, task, job->tasks) {
        FOR_EACH (const char, source, task->sources) {
            g_autofree char *path = g_build_filename(job->sync_root, source, NULL);
            if (g_hash_table_contains(synced, source) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
                continue;
            return fail(error, ERROR_USAGE,
                        "%s: the task %s needs %s, which is not synced: it is a link, or git ignores it, or `sync` "
                        "leaves it out. Make it a file that is synced.",
                        task->origin, task->key, source);
        }
    }
    return true;
}

GPtrArray *declared_job_files(const DeclaredJob *job, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (job->resolver->bundle->is_job_file && !uses_file_path(job))
        return g_steal_pointer(&names);
    if (!check_root_of_job_file(job, error))
        return NULL;
    g_autoptr(GPtrArray) excluded = read_patterns(job, "sync.exclude", error);
    if (!excluded)
        return NULL;
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!add_not_ignored(job, files, error) || !add_included(job, files, error))
        return NULL;
    GHashTableIter each;
    void *name;
    g_hash_table_iter_init(&each, files);
    while (g_hash_table_iter_next(&each, &name, NULL))
        if (!matches_any(excluded, name))
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, text_compare_elements);
    return check_sources_are_synced(job, names, error) ? g_steal_pointer(&names) : NULL;
}
