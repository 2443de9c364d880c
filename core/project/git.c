#include "project/git.h"

#include "base/each.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "project/program.h"
#include "settings/optional.h"

#include <glib/gstdio.h>

#define NOTHING_IGNORED 1 // an exit code of check-ignore
#define SUBMODULE_MODE "160000 "

struct IgnoreRules {
    char *folder;
    char *stand_in;  // outside a repository, an empty one in a temporary folder
    char *work_tree; // of that one
};

char *git_top(const char *folder)
{
    g_autofree char *top = g_strdup(folder);
    while (!has_file(top, ".git"))
        if (!path_go_up(&top))
            return NULL;
    return g_steal_pointer(&top);
}

// Git sets these variables for its hooks. With them it would take any folder for the top of the checkout.
static bool run_git(const char *folder, const char *const *argv, const GString *input, ProgramResult *result,
                    GError **error)
{
    static const char *const variables[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"};
    g_auto(GStrv) environment = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        environment = g_environ_unsetenv(environment, variables[i]);
    return program_run(&(Program){argv, folder, input, .environment = environment}, result, error);
}

// The line that git prints, or NULL if it fails.
static char *ask(const char *folder, const char *const *argv)
{
    g_auto(ProgramResult) result = {0};
    if (!run_git(folder, argv, NULL, &result, NULL) || result.exit_code != 0)
        return NULL;
    return g_strchomp(g_utf8_make_valid(result.output->str, -1));
}

char *git_branch(const char *folder)
{
    return ask(folder, (const char *[]){"git", "symbolic-ref", "--quiet", "--short", "HEAD", NULL});
}

char *git_commit(const char *folder)
{
    return ask(folder, (const char *[]){"git", "rev-parse", "--quiet", "--verify", "HEAD", NULL});
}

char *git_origin_url(const char *folder)
{
    g_autofree char *url = ask(folder, (const char *[]){"git", "config", "--get", "remote.origin.url", NULL});
    if (!url)
        return NULL;
    g_autoptr(GRegex) login = g_regex_new("^(https?://)[^/]*@", 0, 0, NULL);
    return g_regex_replace(login, url, -1, 0, "\\1", 0, NULL);
}

bool git_has_changes(const char *folder)
{
    g_autofree char *changes =
        ask(folder, (const char *[]){"git", "--no-optional-locks", "status", "--porcelain", "--untracked-files=normal",
                                     "--", ":/", ":(top,exclude,glob)**/ops.log", NULL});
    return !changes || *changes;
}

bool git_is_submodule(const char *folder)
{
    g_autofree char *parent = g_path_get_dirname(folder), *name = g_path_get_basename(folder), *top = git_top(parent);
    if (!top || !has_file(top, ".gitmodules"))
        return false;
    g_autofree char *entry =
        ask(parent, (const char *[]){"git", "--literal-pathspecs", "ls-files", "--stage", "--", name, NULL});
    return entry && g_str_has_prefix(entry, SUBMODULE_MODE);
}

// The set of the names that git prints with -z, which is needed to tell what it ignores.
static GHashTable *ask_for_names(const char *folder, const char *const *argv, const GString *input, GError **error)
{
    g_auto(ProgramResult) result = {0};
    if (!run_git(folder, argv, input, &result, error)) {
        error_append(error, "Git is needed to tell which files it ignores, since those must not be deployed.");
        return NULL;
    }
    if (result.exit_code != 0 && result.exit_code != NOTHING_IGNORED)
        return fail_null(error, ERROR_SYSTEM, "git cannot tell which files it ignores in %s: %s", folder,
                         g_strchomp(result.errors->str));
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *end = result.output->str + result.output->len;
    for (const char *name = result.output->str; name < end; name += strlen(name) + 1)
        g_hash_table_add(names, g_strdup(g_str_has_prefix(name, "./") ? name + strlen("./") : name));
    return names;
}

GHashTable *git_tracked(const char *folder, GError **error)
{
    GHashTable *tracked = ask_for_names(folder, (const char *[]){"git", "ls-files", "-z", NULL}, NULL, error);
    g_autoptr(GList) files = tracked ? g_hash_table_get_keys(tracked) : NULL;
    for (const GList *link = files; link; link = link->next) {
        const char *file = link->data;
        for (const char *slash = strchr(file, '/'); slash; slash = strchr(slash + 1, '/')) {
            g_autofree char *above = g_strndup(file, (gsize)(slash - file));
            if (!g_hash_table_contains(tracked, above))
                g_hash_table_add(tracked, g_steal_pointer(&above));
        }
    }
    return tracked;
}

// Git takes a folder for a repository if it has these two folders and a HEAD.
static const char *const stand_in_folders[] = {"objects", "refs"};

static bool make_stand_in(IgnoreRules *rules, GError **error)
{
    g_autofree char *folder = g_build_filename(g_get_tmp_dir(), "databricks-run-XXXXXX", NULL);
    if (!g_mkdtemp(folder))
        return file_fail(error, "create", folder);
    rules->stand_in = g_steal_pointer(&folder);
    for (size_t i = 0; i < G_N_ELEMENTS(stand_in_folders); i++) {
        g_autofree char *path = g_build_filename(rules->stand_in, stand_in_folders[i], NULL);
        if (g_mkdir(path, S_IRWXU) != 0)
            return file_fail(error, "create", path);
    }
    g_autofree char *head = g_build_filename(rules->stand_in, "HEAD", NULL);
    if (!g_file_set_contents_full(head, "ref: refs/heads/main\n", -1, G_FILE_SET_CONTENTS_NONE, S_IRUSR, NULL))
        return file_fail(error, "write", head);
    return true;
}

IgnoreRules *ignore_rules_new(const char *folder, GError **error)
{
    return ignore_rules_new_below(folder, folder, error);
}

IgnoreRules *ignore_rules_new_below(const char *top, const char *folder, GError **error)
{
    g_autoptr(IgnoreRules) rules = g_new0(IgnoreRules, 1);
    rules->folder = g_strdup(folder);
    rules->work_tree = g_strdup(top);
    g_autofree char *repository = git_top(folder);
    if (!repository && !make_stand_in(rules, error))
        return NULL;
    return g_steal_pointer(&rules);
}

void ignore_rules_free(IgnoreRules *rules)
{
    if (rules->stand_in)
        file_remove_tree(rules->stand_in);
    g_free(rules->stand_in);
    g_free(rules->work_tree);
    g_free(rules->folder);
    g_free(rules);
}

GHashTable *ignore_rules_match(const IgnoreRules *rules, const GPtrArray *names, GError **error)
{
    // The "./" keeps git from reading a name that starts with a colon as an instruction.
    g_autoptr(GString) input = g_string_new(NULL);
    FOR_EACH (const char, name, names) {
        g_string_append(input, "./");
        g_string_append_len(input, name, (gssize)strlen(name) + 1);
    }
    const char *inside[] = {"git", "check-ignore", "--no-index", "--stdin", "-z", NULL};
    const char *outside[] = {"git",          "--git-dir",  rules->stand_in, "--work-tree", rules->work_tree,
                             "check-ignore", "--no-index", "--stdin",       "-z",          NULL};
    return ask_for_names(rules->folder, rules->stand_in ? outside : inside, input, error);
}
