#include "project/ignored.h"

#include "base/each.h"
#include "base/path.h"
#include "base/text.h"
#include "project/git.h"
#include "settings/optional.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define SECRET_NAMES "id_rsa id_dsa id_ecdsa id_ed25519 databrickscfg terraform.tfstate.backup"
#define SECRET_EXTENSIONS ".env .databrickscfg .pem .key .p12 .pfx .tfstate .tfvars"

struct Ignorer {
    char *folder;
    char *base; // where git runs: the folder, or outside a repository the project's root above it
    bool is_in_repository, needs_git;
    IgnoreRules *rules;    // NULL until git is first asked
    GHashTable *tracked;   // the files that git tracks and their folders; NULL until something would be ignored
    GHashTable *checkouts; // an Ignorer for each checkout within the folder, by its name and a slash
};

Ignorer *ignorer_new(const char *project, const char *folder)
{
    g_autofree char *top = git_top(folder);
    Ignorer *ignorer = g_new(Ignorer, 1);
    *ignorer = (Ignorer){g_strdup(folder), g_strdup(folder), .is_in_repository = top != NULL, .needs_git = top != NULL};
    ignorer->checkouts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ignorer_free);
    char root[PATH_MAX];
    if (top || !realpath(project, root))
        return ignorer;
    g_autofree char *inside = g_strconcat(root, "/", NULL);
    while (g_str_has_prefix(ignorer->base, inside)) {
        path_go_up(&ignorer->base);
        ignorer->needs_git |= has_file(ignorer->base, ".gitignore");
    }
    return ignorer;
}

void ignorer_free(Ignorer *ignorer)
{
    g_clear_pointer(&ignorer->rules, ignore_rules_free);
    g_clear_pointer(&ignorer->tracked, g_hash_table_unref);
    g_hash_table_unref(ignorer->checkouts);
    g_free(ignorer->folder);
    g_free(ignorer->base);
    g_free(ignorer);
}

void ignorer_notice_gitignore(Ignorer *ignorer)
{
    ignorer->needs_git = true;
}

void ignorer_notice_checkout(Ignorer *ignorer, const char *name)
{
    g_autofree char *folder = g_build_filename(ignorer->folder, name, NULL);
    g_hash_table_replace(ignorer->checkouts, g_strconcat(name, "/", NULL), ignorer_new(folder, folder));
}

bool folder_holds_packages(const char *path)
{
    if (g_str_has_suffix(path, "/node_modules"))
        return true;
    return g_file_test(path, G_FILE_TEST_IS_DIR) &&
           (has_file(path, "pyvenv.cfg") || has_file(path, "conda-meta/history"));
}

static bool is_never_committed(const Ignorer *ignorer, const char *name)
{
    g_autofree char *path = g_build_filename(ignorer->folder, name, NULL);
    g_autofree char *base = g_ascii_strdown(strrchr(path, '/') + 1, -1);
    const char *extension = strrchr(base, '.');
    return text_in(base, SECRET_NAMES) || (extension && text_in(extension, SECRET_EXTENSIONS)) ||
           folder_holds_packages(path);
}

static GHashTable *match_rules(Ignorer *ignorer, const GPtrArray *names, GError **error)
{
    if (!ignorer->needs_git || names->len == 0)
        return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!ignorer->rules)
        ignorer->rules = ignore_rules_new_below(ignorer->base, ignorer->folder, error);
    return ignorer->rules ? ignore_rules_match(ignorer->rules, names, error) : NULL;
}

// Adds to `ignored` what the rules of one checkout ignore, and takes out what it tracks. Its files start with `prefix`.
static bool apply_checkout(Ignorer *checkout, const char *prefix, const GPtrArray *names, GHashTable *ignored,
                           GError **error)
{
    g_autoptr(GPtrArray) inside = g_ptr_array_new();
    FOR_EACH (char, name, names)
        if (g_str_has_prefix(name, prefix))
            g_ptr_array_add(inside, name + strlen(prefix));
    g_autoptr(GHashTable) matched = match_rules(checkout, inside, error);
    if (!matched)
        return false;
    FOR_EACH (const char, name, inside) {
        const char *whole = name - strlen(prefix);
        if (!g_hash_table_contains(matched, name) && !g_hash_table_contains(ignored, whole) &&
            !is_never_committed(checkout, name))
            continue;
        if (checkout->is_in_repository && !checkout->tracked) {
            checkout->tracked = git_tracked(checkout->folder, error);
            if (!checkout->tracked)
                return false;
        }
        if (checkout->tracked && g_hash_table_contains(checkout->tracked, name))
            g_hash_table_remove(ignored, whole);
        else
            g_hash_table_add(ignored, g_strdup(whole));
    }
    return true;
}

GHashTable *ignorer_match(Ignorer *ignorer, const GPtrArray *names, GError **error)
{
    g_autoptr(GHashTable) ignored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!apply_checkout(ignorer, "", names, ignored, error))
        return NULL;
    // Sorted, so that the innermost checkout has the last word.
    g_autoptr(GList) prefixes = g_list_sort(g_hash_table_get_keys(ignorer->checkouts), (GCompareFunc)strcmp);
    for (const GList *prefix = prefixes; prefix; prefix = prefix->next)
        if (!apply_checkout(g_hash_table_lookup(ignorer->checkouts, prefix->data), prefix->data, names, ignored, error))
            return NULL;
    return g_steal_pointer(&ignored);
}
