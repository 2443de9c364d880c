#include "bundle/git.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "bundle/program.h"
#include "settings/optional.h"

#include <glib/gstdio.h>

#define NOTHING_IGNORED 1 // an exit code of check-ignore

struct IgnoreRules {
    char *folder;
    char *stand_in; // outside a repository, an empty one in a temporary folder
};

char *git_top(const char *folder)
{
    g_autofree char *top = g_strdup(folder);
    while (!has_file(top, ".git")) {
        g_autofree char *parent = g_path_get_dirname(top);
        if (streq(parent, top))
            return NULL;
        text_assign(&top, parent);
    }
    return g_steal_pointer(&top);
}

// The line that git prints, or NULL if it fails.
static char *ask(const char *folder, const char *const *argv)
{
    g_auto(ProgramResult) result = {0};
    if (!program_run(&(Program){argv, folder}, &result, NULL) || result.exit_code != 0)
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

static void remove_stand_in(const char *folder)
{
    for (size_t i = 0; i < G_N_ELEMENTS(stand_in_folders); i++) {
        g_autofree char *path = g_build_filename(folder, stand_in_folders[i], NULL);
        g_rmdir(path);
    }
    g_autofree char *head = g_build_filename(folder, "HEAD", NULL);
    g_unlink(head);
    g_rmdir(folder);
}

IgnoreRules *ignore_rules_new(const char *folder, GError **error)
{
    g_autoptr(IgnoreRules) rules = g_new0(IgnoreRules, 1);
    rules->folder = g_strdup(folder);
    g_autofree char *top = git_top(folder);
    if (!top && !make_stand_in(rules, error))
        return NULL;
    return g_steal_pointer(&rules);
}

void ignore_rules_free(IgnoreRules *rules)
{
    if (rules->stand_in)
        remove_stand_in(rules->stand_in);
    g_free(rules->stand_in);
    g_free(rules->folder);
    g_free(rules);
}

GHashTable *ignore_rules_match(const IgnoreRules *rules, const GPtrArray *names, GError **error)
{
    // The "./" keeps git from reading a name that starts with a colon as an instruction.
    g_autoptr(GString) input = g_string_new(NULL);
    FOR_EACH (const char, name, names)
        g_string_append_printf(input, "./%s%c", name, '\0');
    const char *inside[] = {"git", "check-ignore", "--no-index", "--stdin", "-z", NULL};
    const char *outside[] = {
        "git", "--git-dir", rules->stand_in, "--work-tree=.", "check-ignore", "--no-index", "--stdin", "-z", NULL};
    g_auto(ProgramResult) result = {0};
    if (!program_run(&(Program){rules->stand_in ? outside : inside, rules->folder, input}, &result, error)) {
        error_append(error, "Git is needed to tell which files it ignores, since those must not be deployed.");
        return NULL;
    }
    if (result.exit_code != 0 && result.exit_code != NOTHING_IGNORED)
        return fail_null(error, ERROR_SYSTEM, "git cannot tell which files it ignores in %s: %s", rules->folder,
                         g_strchomp(result.errors->str));
    GHashTable *ignored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *end = result.output->str + result.output->len;
    for (const char *name = result.output->str; name < end; name += strlen(name) + 1)
        g_hash_table_add(ignored, g_strdup(g_str_has_prefix(name, "./") ? name + strlen("./") : name));
    return ignored;
}
