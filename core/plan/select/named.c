// Notebooks that are named on the command line.
#include "base/each.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "plan/select/draft.h"
#include "plan/select/selection.h"
#include "plan/select/step_ids.h"

#include <string.h>

// /Workspace/Users/x and /Users/x are the same folder. The top of the workspace is "".
static const char *without_mount(const char *path)
{
    if (streq(path, "/Workspace") || streq(path, "/"))
        return "";
    return workspace_plain_path(path);
}

static char *name_of_path(const char *path, const char *root)
{
    if (!root)
        return g_strdup(path);
    const char *inner = without_mount(path);
    g_autofree char *folder = g_strconcat(without_mount(root), "/", NULL);
    return g_strdup(g_str_has_prefix(inner, folder) ? inner + strlen(folder) : path);
}

// Git Bash turns the argument /Users/x into C:/Program Files/Git/Users/x.
static const char *without_git_bash(const char *path)
{
    bool has_drive = g_ascii_isalpha(*path) && g_str_has_prefix(path + 1, ":/");
    const char *git = has_drive ? strstr(path, "Git/") : NULL;
    return git ? git + strlen("Git") : path;
}

static char *name_of_typed(const char *typed, const char *root)
{
    g_autofree char *slashed = g_strdelimit(g_strdup(typed), "\\", '/');
    const char *path = without_git_bash(slashed);
    if (*path != '/' && !root)
        return pattern_tidy(path);
    while (g_str_has_prefix(path, "//"))
        path++;
    g_autofree char *absolute = g_canonicalize_filename(path, root);
    return name_of_path(absolute, root);
}

bool selection_needs_listing(const Selection *selection)
{
    bool has_selectors = selection->select->len > 0 || selection->exclude->len > 0;
    return selection->notebooks->len == 0 || selection->with_upstream || has_selectors;
}

static void add_spellings(GPtrArray *names, const char *typed, const char *root)
{
    char *name = name_of_typed(typed, root);
    g_ptr_array_add(names, name);
    g_autofree char *bare = notebook_name(name);
    if (!streq(bare, name))
        g_ptr_array_add(names, g_steal_pointer(&bare));
}

GPtrArray *selection_candidates(const Selection *selection, const char *root)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const char, typed, selection->notebooks) {
        add_spellings(names, typed, root);
        g_auto(StepPattern) step = step_pattern_split(typed, NULL);
        if (*step.suffix)
            add_spellings(names, step.notebooks, root);
    }
    return names;
}

// Whether one path is the end of the other, as when a local folder was typed too or the layer was left off.
static bool ends_with_path(const char *whole, const char *end)
{
    if (strlen(whole) <= strlen(end) || !g_str_has_suffix(whole, end))
        return false;
    return whole[strlen(whole) - strlen(end) - 1] == '/';
}

static char *advice_for(const char *name, const GPtrArray *names)
{
    g_autofree char *folder = g_strconcat(name, "/", NULL);
    FOR_EACH (const char, other, names)
        if (g_str_has_prefix(other, folder))
            return g_strdup_printf(" It is a folder: use --layer %s.", name);
    FOR_EACH (const char, other, names)
        if (ends_with_path(other, name) || ends_with_path(name, other))
            return g_strdup_printf(" Did you mean '%s'?", other);
    return text_suggestion(name, names);
}

static void explain_missing(const char *typed, const Sources *sources, GError **error)
{
    g_autofree char *with_extension = name_of_typed(typed, sources->root);
    g_autofree char *name = notebook_name(with_extension);
    g_autofree char *advice = advice_for(name, sources->names);
    if (*name == '/')
        g_set_error(error, ERROR_DOMAIN, ERROR_USAGE, "there is no notebook %s.%s", name, advice);
    else
        g_set_error(error, ERROR_DOMAIN, ERROR_USAGE, "there is no notebook '%s' in %s.%s", name,
                    sources->root ? sources->root : "this project", advice);
}

// The name in Sources of what was typed, or NULL.
static const char *find_typed(GHashTable *existing, const char *typed, const char *root)
{
    g_autofree char *name = name_of_typed(typed, root);
    g_autofree char *bare = notebook_name(name);
    const char *found = g_hash_table_lookup(existing, without_mount(name));
    return found ? found : g_hash_table_lookup(existing, without_mount(bare));
}

Draft *draft_of_notebooks(const GPtrArray *typed, const Sources *sources, GError **error)
{
    g_autoptr(GHashTable) existing = g_hash_table_new(g_str_hash, g_str_equal);
    // A notebook may be listed both with and without "/Workspace". The first spelling is then used for both.
    FOR_EACH (char, name, sources->names)
        if (!g_hash_table_contains(existing, without_mount(name)))
            g_hash_table_insert(existing, (char *)without_mount(name), name);
    g_autoptr(Draft) draft = draft_new();
    FOR_EACH (const char, text, typed) {
        draft_begin_group(draft);
        const char *found = find_typed(existing, text, sources->root);
        if (found) {
            draft_add(draft, found)->named = true;
            continue;
        }
        g_auto(StepPattern) step = step_pattern_split(text, NULL);
        found = find_typed(existing, step.notebooks, sources->root);
        if (!found) {
            explain_missing(step.notebooks, sources, error);
            return NULL;
        }
        draft_add_step(draft, found, step.suffix)->named = true;
    }
    return g_steal_pointer(&draft);
}
