#include "project/ignored.h"

#include "base/each.h"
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
    IgnoreRules *rules;  // NULL until git is first asked
    GHashTable *tracked; // the files that git tracks and their folders; NULL until something would be ignored
};

Ignorer *ignorer_new(const char *project, const char *folder)
{
    g_autofree char *top = git_top(folder);
    Ignorer *ignorer = g_new(Ignorer, 1);
    *ignorer = (Ignorer){g_strdup(folder), g_strdup(folder), .is_in_repository = top != NULL, .needs_git = top != NULL};
    char root[PATH_MAX];
    if (top || !realpath(project, root))
        return ignorer;
    g_autofree char *inside = g_strconcat(root, "/", NULL);
    while (g_str_has_prefix(ignorer->base, inside)) {
        g_autofree char *parent = g_path_get_dirname(ignorer->base);
        text_assign(&ignorer->base, parent);
        ignorer->needs_git |= has_file(parent, ".gitignore");
    }
    return ignorer;
}

void ignorer_free(Ignorer *ignorer)
{
    g_clear_pointer(&ignorer->rules, ignore_rules_free);
    g_clear_pointer(&ignorer->tracked, g_hash_table_unref);
    g_free(ignorer->folder);
    g_free(ignorer->base);
    g_free(ignorer);
}

void ignorer_notice_gitignore(Ignorer *ignorer)
{
    ignorer->needs_git = true;
}

bool folder_holds_packages(const char *path)
{
    return g_str_has_suffix(path, "/node_modules") || has_file(path, "pyvenv.cfg");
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

static gboolean is_in_set(void *name, void *value G_GNUC_UNUSED, void *set)
{
    return g_hash_table_contains(set, name);
}

GHashTable *ignorer_match(Ignorer *ignorer, const GPtrArray *names, GError **error)
{
    g_autoptr(GHashTable) ignored = match_rules(ignorer, names, error);
    if (!ignored)
        return NULL;
    FOR_EACH (const char, name, names)
        if (!g_hash_table_contains(ignored, name) && is_never_committed(ignorer, name))
            g_hash_table_add(ignored, g_strdup(name));
    if (!ignorer->is_in_repository || g_hash_table_size(ignored) == 0)
        return g_steal_pointer(&ignored);
    if (!ignorer->tracked)
        ignorer->tracked = git_tracked(ignorer->folder, error);
    if (!ignorer->tracked)
        return NULL;
    g_hash_table_foreach_remove(ignored, is_in_set, ignorer->tracked);
    return g_steal_pointer(&ignored);
}
