#include "settings/project.h"

#include "base/each.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "settings/blocks.h"
#include "settings/optional.h"
#include "settings/patterns.h"
#include "settings/schema.h"
#include "settings/values.h"

#define MOST_NAMES_SHOWN 20
#define BUNDLE_HINT "\nA bundle needs no such file: --job JOB deploys and runs a job of its databricks.yml."

static bool fail_no_project(GError **error)
{
    return fail(error, ERROR_CONFIG,
                "there is no " PROJECT_FILE " in this folder or above it. Name the project with --project DIR, or "
                "make one with `databricks-run init`." BUNDLE_HINT);
}

static bool use_root(const char *named, char **root, GError **error)
{
    *root = g_canonicalize_filename(named, NULL);
    if (has_file(*root, PROJECT_FILE))
        return true;
    if (!check_not_misnamed(*root, PROJECT_FILE, error))
        return false;
    return fail(error, ERROR_CONFIG,
                "--project %s: there is no " PROJECT_FILE " in it. Name the project's root." BUNDLE_HINT, named);
}

// Outside any project *root stays NULL, which is an error only if one is `needed`.
static bool find_root(bool needed, char **root, GError **error)
{
    g_autofree char *folder = g_get_current_dir();
    while (!has_file(folder, PROJECT_FILE)) {
        if (needed && !check_not_misnamed(folder, PROJECT_FILE, error))
            return false;
        if (!path_go_up(&folder))
            return needed ? fail_no_project(error) : true;
    }
    *root = g_steal_pointer(&folder);
    return true;
}

static const YamlNode *environments_of(const Settings *settings)
{
    return node_get(tree_root(settings->project), "environments");
}

static bool append_environments(const Settings *settings, GError **error)
{
    g_autoptr(GPtrArray) names = settings_environments(settings);
    g_autofree char *list = text_join(names, ", ", MOST_NAMES_SHOWN);
    if (names->len)
        error_append(error, "The environments are: %s", list);
    else
        error_append(error, "Add one under `environments:` in " PROJECT_FILE ".");
    return false;
}

static bool choose_environment(Settings *settings, const char *env, GError **error)
{
    const YamlNode *all = environments_of(settings);
    if (all) {
        settings->environment = g_hash_table_lookup(all->by_key, env);
        FOR_EACH (const YamlNode, environment, all->children)
            if (!settings->environment && g_ascii_strcasecmp(environment->key, env) == 0)
                settings->environment = environment;
    }
    if (settings->environment)
        return true;
    g_autoptr(GPtrArray) names = settings_environments(settings);
    g_autofree char *suggestion = text_suggestion(env, names);
    g_set_error(error, ERROR_DOMAIN, ERROR_CONFIG, PROJECT_FILE ":%d: environments: there is no '%s'.%s",
                all ? all->line : 1, env, suggestion);
    return append_environments(settings, error);
}

static bool load_overlay(Settings *settings, GError **error)
{
    const YamlNode *named = node_get(settings->environment, "overlay");
    if (!node_text(named, &settings->overlay_path, error))
        return false;
    if (!settings->overlay_path) {
        settings->overlay_path = g_strdup_printf("overlays/%s.yaml", settings->environment->key);
        return tree_read_optional(settings->root, settings->overlay_path, &settings->overlay, error);
    }
    if (!has_file(settings->root, g_strdelimit(settings->overlay_path, "\\", '/')))
        return node_fail(named, error, "there is no file %s. Create it, or give its path from the project's root.",
                         settings->overlay_path);
    settings->overlay = tree_read(settings->root, settings->overlay_path, error);
    return settings->overlay != NULL;
}

static bool load_environment(Settings *settings, const char *env, GError **error)
{
    if (!choose_environment(settings, env, error))
        return false;
    if (!load_overlay(settings, error))
        return false;
    return schema_check_overlay(tree_root(settings->overlay), error);
}

static bool load_project(Settings *settings, const char *env, GError **error)
{
    settings->project = tree_read(settings->root, PROJECT_FILE, error);
    const YamlNode *top = tree_root(settings->project);
    if (!settings->project || !schema_check_project(top, error) ||
        !node_text(node_get(node_get(top, "project"), "name"), &settings->name, error))
        return false;
    if (!settings->name)
        settings->name = g_path_get_basename(settings->root);
    if (env && !load_environment(settings, env, error))
        return false;
    settings->blocks[0] = node_get(tree_root(settings->overlay), "databricks");
    settings->blocks[1] = node_get(node_get(settings->environment, "platforms"), "databricks");
    settings->blocks[2] = node_get(node_get(top, "platforms"), "databricks");
    const YamlNode *entries = settings_node(settings, "notebooks");
    if (!entries)
        return true;
    FOR_EACH (YamlNode, entry, entries->children) {
        patterns_add(settings->entries, entry->key, entry);
        settings->has_for_each |= node_get(entry, "for_each") != NULL;
    }
    return true;
}

Settings *settings_new_empty(void)
{
    return g_memdup2(&(Settings){.entries = patterns_new()}, sizeof(Settings));
}

Settings *settings_load(const char *project, const char *env, GError **error)
{
    g_autoptr(Settings) settings = settings_new_empty();
    bool ok = project ? use_root(project, &settings->root, error) : find_root(env != NULL, &settings->root, error);
    if (!ok)
        return NULL;
    if (settings->root && !load_project(settings, env, error))
        return NULL;
    return g_steal_pointer(&settings);
}

void settings_free(Settings *settings)
{
    g_clear_pointer(&settings->project, tree_free);
    g_clear_pointer(&settings->overlay, tree_free);
    patterns_free(settings->entries);
    g_free(settings->root);
    g_free(settings->name);
    g_free(settings->overlay_path);
    g_free(settings);
}

char *settings_find_root(const char *folder)
{
    char *root = NULL;
    if (!folder) {
        find_root(false, &root, NULL);
        return root;
    }
    g_autofree char *named = g_canonicalize_filename(folder, NULL);
    return has_file(named, PROJECT_FILE) ? g_steal_pointer(&named) : NULL;
}

void settings_adopt_bundle(Settings *settings, const char *root, const char *target, const YamlNode *workspace)
{
    if (!settings->root) {
        settings->root = g_strdup(root);
        settings->name = g_path_get_basename(root);
    }
    settings->target = target;
    settings->workspace = workspace;
}

const char *settings_root(const Settings *settings)
{
    return settings->root;
}

const char *settings_project_name(const Settings *settings)
{
    return settings->name;
}

const char *settings_env(const Settings *settings)
{
    return settings->environment ? settings->environment->key : settings->target;
}

GPtrArray *settings_environments(const Settings *settings)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    const YamlNode *all = environments_of(settings);
    if (all)
        FOR_EACH (const YamlNode, environment, all->children)
            g_ptr_array_add(names, g_strdup(environment->key));
    return names;
}

bool settings_require_env(const Settings *settings, GError **error)
{
    if (!settings->project && settings->target)
        return fail(error, ERROR_CONFIG,
                    "this is for a folder of notebooks, and there is no " PROJECT_FILE " here. To deploy and run a "
                    "declared job, use --job JOB, with --select for a part of it. `databricks-run init` says more.");
    if (!settings->project)
        return fail_no_project(error);
    if (settings->environment)
        return true;
    g_set_error_literal(error, ERROR_DOMAIN, ERROR_CONFIG, "name an environment with --env ENV.");
    return append_environments(settings, error);
}

const char *settings_overlay_path(const Settings *settings)
{
    return settings->overlay_path ? settings->overlay_path : PROJECT_FILE;
}
