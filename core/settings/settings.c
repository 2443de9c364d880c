#include "settings/settings.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "settings/blocks.h"
#include "settings/transforms.h"
#include "settings/values.h"

#include <string.h>

#define MOST_JOBS 1000

bool settings_text(const Settings *settings, const char *key, char **text, GError **error)
{
    return node_text(settings_node(settings, key), text, error);
}

// The fields that we set ourselves, in the object that a setting is passed through to.
static const char *fields_of_ours(const char *key)
{
    if (streq(key, "submit"))
        return "tasks idempotency_token";
    if (streq(key, "saved_job"))
        return "tasks job_clusters";
    return "task_key depends_on run_if existing_cluster_id new_cluster timeout_seconds max_retries";
}

bool settings_object(const Settings *settings, const char *key, cJSON **object, GError **error)
{
    const char *ours = fields_of_ours(key);
    const YamlNode *node = settings_node(settings, key);
    *object = NULL;
    if (!node)
        return true;
    FOR_EACH (const YamlNode, field, node->children)
        if (text_in(field->key, ours))
            return node_fail(field, error,
                             "this can't be passed through `%s`, because databricks-run sets it. Remove it; compute, "
                             "`timeout`, `retries` and `depends_on` have settings of their own.",
                             key);
    *object = node_json(node, error);
    return *object != NULL;
}

// A variable from a file with Windows line ends brings a CR into the middle of "${HOME_FOLDER}/shop".
static char *tidy_path(const char *typed)
{
    g_auto(GStrv) names = g_strsplit(typed, "/", -1);
    for (char **name = names; *name; name++)
        g_strstrip(*name);
    g_autofree char *joined = g_strjoinv("/", names);
    return g_canonicalize_filename(joined + strspn(joined, "/"), "/");
}

static bool starts_in_home(const char *path)
{
    return path && path[0] == '~' && (!path[1] || path[1] == '/' || path[1] == '\\');
}

bool settings_workspace_path_is_in_home(const Settings *settings)
{
    g_autofree char *typed = NULL;
    node_text(settings_node(settings, "workspace_path"), &typed, NULL);
    return starts_in_home(typed);
}

char *settings_workspace_path(const Settings *settings, const char *user, GError **error)
{
    const YamlNode *node = settings_node(settings, "workspace_path");
    g_autofree char *typed = NULL;
    if (!node_text(node, &typed, error))
        return NULL;
    if (!typed) {
        if (!settings_require_env(settings, error))
            return NULL;
        node_fail(settings->environment, error, "workspace_path is not set. Add to %s:\n  databricks:\n    %s",
                  settings->overlay_path, "workspace_path: ~/project");
        return NULL;
    }
    if (starts_in_home(typed)) {
        g_autofree char *expanded = g_strconcat("/Workspace/Users/", user ? user : "~", typed + 1, NULL);
        text_assign(&typed, expanded);
    }
    g_autofree char *path = tidy_path(g_strdelimit(typed, "\\", '/'));
    if (g_ascii_isalpha(typed[0]) && typed[1] == ':')
        node_fail(node, error,
                  "'%s' is a Windows path. Git Bash makes those of values that start with a slash: set "
                  "MSYS_NO_PATHCONV=1 and MSYS2_ENV_CONV_EXCL='*', or write the workspace's path in this file.",
                  typed);
    else if (typed[0] != '/' || streq(path, "/"))
        node_fail(node, error,
                  "'%s' is not a folder's full path. Write one such as /Workspace/Shared/project or ~/project.", typed);
    else
        return g_steal_pointer(&path);
    return NULL;
}

bool settings_pipeline_folder(const Settings *settings, char **folder, GError **error)
{
    const YamlNode *node = settings_node(settings, "pipeline_folder");
    g_autofree char *typed = NULL;
    *folder = NULL;
    if (!node_text(node, &typed, error))
        return false;
    if (!typed)
        return true;
    g_autofree char *enclosed = g_strconcat("/", g_strdelimit(typed, "\\", '/'), "/", NULL);
    g_autofree char *path = tidy_path(typed);
    if (*typed == '/' || *typed == '~' || strstr(enclosed, "/../") || strstr(path, "/."))
        return node_fail(node, error, "'%s' is not a visible folder below workspace_path. Write one such as notebooks.",
                         typed);
    if (!streq(path, "/"))
        *folder = g_strdup(path + 1);
    return true;
}

static bool names_local_engine(const Settings *settings, bool *local, GError **error)
{
    const YamlNode *node = settings_node(settings, "engine");
    g_autofree char *engine = NULL;
    if (!node_text(node, &engine, error))
        return false;
    *local = engine && g_ascii_strcasecmp(engine, "local") == 0;
    if (*local || !engine || g_ascii_strcasecmp(engine, "workspace") == 0)
        return true;
    return node_fail(node, error, "write workspace or local, not '%s'.", engine);
}

bool settings_local_engine(const Settings *settings, bool *local, GError **error)
{
    *local = true;
    return settings->is_local || names_local_engine(settings, local, error);
}

void settings_use_local_engine(Settings *settings)
{
    settings->is_local = true;
}

bool settings_moved_here(const Settings *settings)
{
    bool is_named = false;
    names_local_engine(settings, &is_named, NULL);
    return settings->is_local && !is_named;
}

bool settings_jobs(const Settings *settings, int *jobs, GError **error)
{
    *jobs = 1;
    return node_number(settings_node(settings, "jobs"), 1, MOST_JOBS, jobs, error);
}

bool settings_separate_runs(const Settings *settings, bool *separate, GError **error)
{
    *separate = false;
    return node_flag(settings_node(settings, "separate_runs"), separate, error);
}

void value_clear(Value *value)
{
    g_clear_pointer(&value->text, g_free);
    g_clear_pointer(&value->origin, g_free);
}

static void value_free(Value *value)
{
    value_clear(value);
    g_free(value);
}

static void dependency_free(Dependency *dependency)
{
    value_clear(&dependency->glob);
    g_ptr_array_unref(dependency->needs);
    g_free(dependency);
}

static bool add_value(GPtrArray *values, const YamlNode *node, GError **error)
{
    char *text = NULL;
    if (!node_is_null(node) && !node_text(node, &text, error))
        return false;
    if (text)
        g_ptr_array_add(values, g_memdup2(&(Value){g_strdelimit(text, "\\", '/'), node_origin(node)}, sizeof(Value)));
    return true;
}

// A list of names or globs, or a single one.
static bool read_values(const YamlNode *node, GPtrArray **values, GError **error)
{
    if (!node)
        return true;
    *values = g_ptr_array_new_with_free_func((GDestroyNotify)value_free);
    if (node->kind == NODE_TEXT)
        return add_value(*values, node, error);
    FOR_EACH (const YamlNode, item, node->children)
        if (!add_value(*values, item, error))
            return false;
    return true;
}

static bool read_dependencies(const YamlNode *node, GPtrArray **dependencies, GError **error)
{
    if (!node)
        return true;
    *dependencies = g_ptr_array_new_with_free_func((GDestroyNotify)dependency_free);
    FOR_EACH (const YamlNode, entry, node->children) {
        Dependency *dependency = g_new0(Dependency, 1);
        dependency->glob = (Value){g_strdelimit(g_strdup(entry->key), "\\", '/'), node_origin(entry)};
        g_ptr_array_add(*dependencies, dependency);
        if (!read_values(entry, &dependency->needs, error))
            return false;
    }
    return true;
}

static GPtrArray *read_globs(const YamlNode *map)
{
    if (!map)
        return NULL;
    GPtrArray *globs = g_ptr_array_new_with_free_func((GDestroyNotify)value_free);
    FOR_EACH (const YamlNode, entry, map->children)
        g_ptr_array_add(globs, g_memdup2(&(Value){g_strdup(entry->key), node_origin(entry)}, sizeof(Value)));
    return globs;
}

bool settings_rules(const Settings *settings, Rules *rules, GError **error)
{
    *rules = (Rules){.analyze = true, .notebooks = read_globs(settings_node(settings, "notebooks"))};
    if (!read_values(settings_node(settings, "pipeline_order"), &rules->pipeline_order, error))
        return false;
    if (!read_values(settings_node(settings, "layers"), &rules->layers, error))
        return false;
    if (!read_values(settings_node(settings, "skip"), &rules->skip, error))
        return false;
    if (!read_values(settings_node(settings, "harmless_imports"), &rules->harmless_imports, error))
        return false;
    if (!read_dependencies(settings_node(settings, "depends_on"), &rules->depends_on, error))
        return false;
    return node_flag(settings_node(settings, "analyze"), &rules->analyze, error);
}

void rules_clear(Rules *rules)
{
    g_clear_pointer(&rules->pipeline_order, g_ptr_array_unref);
    g_clear_pointer(&rules->layers, g_ptr_array_unref);
    g_clear_pointer(&rules->skip, g_ptr_array_unref);
    g_clear_pointer(&rules->harmless_imports, g_ptr_array_unref);
    g_clear_pointer(&rules->notebooks, g_ptr_array_unref);
    g_clear_pointer(&rules->depends_on, g_ptr_array_unref);
}

static bool read_globs_into(const YamlNode *node, GPtrArray *globs, GError **error)
{
    g_autoptr(GPtrArray) values = NULL;
    if (!read_values(node, &values, error))
        return false;
    if (values)
        FOR_EACH (const Value, glob, values)
            g_ptr_array_add(globs, g_strdup(glob->text));
    return true;
}

bool settings_sources(const Settings *settings, SourceSettings *sources, GError **error)
{
    *sources = (SourceSettings){.exclude = g_ptr_array_new_with_free_func(g_free),
                                .include = g_ptr_array_new_with_free_func(g_free)};
    const YamlNode *overlay = tree_root(settings->overlay);
    const YamlNode *scope = node_get(node_get(tree_root(settings->project), "scopes"), "notebooks");
    g_autofree char *folder = NULL;
    if (!settings_require_env(settings, error) || !node_text(node_get(scope, "path"), &folder, error))
        return false;
    if (!read_globs_into(node_get(overlay, "exclude"), sources->exclude, error) ||
        !read_globs_into(node_get(overlay, "include"), sources->include, error))
        return false;
    if (!settings_pipeline_folder(settings, &sources->pipeline_folder, error))
        return false;
    sources->folder =
        g_canonicalize_filename(folder ? g_strdelimit(folder, "\\", '/') : DEFAULT_SOURCES, settings->root);
    sources->patches = g_build_filename(settings->root, "patches", settings_env(settings), "notebooks", NULL);
    sources->transforms = transforms_read(settings, error);
    return sources->transforms != NULL;
}

void source_settings_clear(SourceSettings *source_settings)
{
    g_clear_pointer(&source_settings->folder, g_free);
    g_clear_pointer(&source_settings->patches, g_free);
    g_clear_pointer(&source_settings->pipeline_folder, g_free);
    g_clear_pointer(&source_settings->exclude, g_ptr_array_unref);
    g_clear_pointer(&source_settings->include, g_ptr_array_unref);
    g_clear_pointer(&source_settings->transforms, g_ptr_array_unref);
}
