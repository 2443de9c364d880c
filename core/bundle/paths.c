#include "bundle/paths.h"

#include "base/each.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "bundle/local_path.h"
#include "bundle/references/resolver.h"
#include "notebook/notebook.h"

typedef enum { PATH_NOTEBOOK, PATH_FILE, PATH_FOLDER, PATH_LIBRARY, PATH_DEPENDENCY, PATH_UNSUPPORTED } PathKind;

typedef struct {
    const char *keys[5]; // "*" is each item of a list
    PathKind kind;
} PathField;

static const PathField task_fields[] = {
    {{"notebook_task", "notebook_path"}, PATH_NOTEBOOK},
    {{"spark_python_task", "python_file"}, PATH_FILE},
    {{"sql_task", "file", "path"}, PATH_FILE},
    {{"dbt_task", "project_directory"}, PATH_FOLDER},
    {{"alert_task", "workspace_path"}, PATH_FILE},
    {{"ai_runtime_task", "deployments", "*", "command_path"}, PATH_FILE},
    {{"ai_runtime_task", "code_source_path"}, PATH_UNSUPPORTED},
    {{"libraries", "*", "requirements"}, PATH_FILE},
    {{"libraries", "*", "whl"}, PATH_LIBRARY},
    {{"libraries", "*", "jar"}, PATH_LIBRARY},
};
static const PathField dependencies_field = {{"spec", "dependencies", "*"}, PATH_DEPENDENCY};
static const char *const notebook_extensions[] = {".py", ".ipynb", ".sql", ".scala", ".r"};

typedef struct {
    DeclaredJob *job;
    bool from_git;        // the job's relative paths are then within its `git_source`
    GPtrArray *sources;   // of the task or the environment at hand
    GPtrArray *libraries; // see paths.h
} Translation;

// A path that starts with a reference is one that no workspace was there to resolve.
static bool is_relative(const char *path)
{
    return *path && *path != '/' && !g_uri_peek_scheme(path) && !g_str_has_prefix(path, "${");
}

char *library_without_extras(const char *library)
{
    const char *extras = strstr(library, ".whl[");
    return extras ? g_strndup(library, (gsize)(extras - library) + strlen(".whl")) : g_strdup(library);
}

// Anything else is for pip: an option, a package with its versions, or "package @ URL".
bool library_is_local(const char *library)
{
    if (*library == '.')
        return true;
    if (!is_relative(library) || *library == '-' || strstr(library, "://") || strstr(library, " @ "))
        return false;
    g_autofree char *path = library_without_extras(library);
    return strchr(path, '/') || text_in(strrchr(path, '.'), ".whl .jar .zip .gz");
}

// The extension with which `path` is a notebook, or NULL.
static const char *missing_extension(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(notebook_extensions); i++) {
        g_autofree char *whole = g_strconcat(path, notebook_extensions[i], NULL);
        if (file_is_notebook(whole))
            return notebook_extensions[i];
    }
    return NULL;
}

static bool check_source(const YamlNode *node, const char *typed, const char *path, PathKind kind, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        const char *extension = kind == PATH_NOTEBOOK ? missing_extension(path) : NULL;
        if (extension)
            return node_fail(node, error, "there is no %s. Write it with its extension: %s%s", typed, typed, extension);
        return node_fail(node, error, "there is no %s. A path is relative to the file that holds it.", typed);
    }
    // The workspace names such a file differently from other notebooks.
    if (kind == PATH_NOTEBOOK && g_str_has_suffix(path, ".designer.ipynb"))
        return node_fail(node, error, "Lakeflow Designer files are not supported. Use `databricks bundle run`.");
    if (kind == PATH_NOTEBOOK && !file_is_notebook(path))
        return node_fail(node, error, "%s is not a notebook: its first line lacks \"Databricks notebook source\".",
                         typed);
    if (kind == PATH_FILE && file_is_notebook(path))
        return node_fail(node, error, "%s is a notebook, but a plain file is needed here.", typed);
    if (kind == PATH_FOLDER && !g_file_test(path, G_FILE_TEST_IS_DIR))
        return node_fail(node, error, "%s is not a folder.", typed);
    return true;
}

// A path written as ${workspace.file_path}/NAME is the checkout's too.
static void note_deployed_source(const Translation *translation, const char *remote, PathKind kind)
{
    const DeclaredJob *job = translation->job;
    const char *name = path_below(job->file_path, remote);
    if (!name)
        return;
    g_autofree char *path = g_canonicalize_filename(name + strspn(name, "/"), job->sync_root);
    const char *extension = kind == PATH_NOTEBOOK ? missing_extension(path) : NULL;
    g_autofree char *whole = g_strconcat(path, extension, NULL);
    if (path_below(job->sync_root, whole) && g_file_test(whole, G_FILE_TEST_EXISTS))
        g_ptr_array_add(translation->sources, path_relative(job->sync_root, whole));
}

// `typed` is the end of the node's text. What comes before it, such as pip's "-r ", is kept.
static bool translate_source(const Translation *translation, YamlNode *node, const char *typed, PathKind kind,
                             GError **error)
{
    const DeclaredJob *job = translation->job;
    if (!is_relative(typed)) {
        note_deployed_source(translation, typed, kind);
        return true;
    }
    if (translation->from_git || (!job->resolver->api && strstr(typed, "${")))
        return true;
    g_autofree char *path = path_beside(job->resolver->bundle->root, node, typed);
    const char *name = path_below(job->sync_root, path);
    if (!name)
        return node_fail(node, error, "%s is outside what is deployed. Add its folder to `sync.paths`.", typed);
    if (!check_source(node, typed, path, kind, error))
        return false;
    g_ptr_array_add(translation->sources, path_relative(job->sync_root, path));
    g_autofree char *deployed = kind == PATH_NOTEBOOK ? notebook_name(name) : g_strdup(name);
    g_autofree char *remote = g_build_filename(job->file_path, deployed, NULL);
    g_autofree char *text = g_strdup_printf("%.*s%s", (int)(typed - node->text), node->text, remote);
    node->text = tree_keep(job->resolver->nodes, text);
    return true;
}

static void note_library(const Translation *translation, const YamlNode *node, const char *path)
{
    g_autofree char *files = library_without_extras(path);
    g_ptr_array_add(translation->libraries, node_new_text(translation->job->resolver->nodes, files, node));
}

// A local library stays local until it is built, but becomes relative to the sync root.
static void translate_library(const Translation *translation, YamlNode *node, PathKind kind)
{
    const DeclaredJob *job = translation->job;
    if (!library_is_local(node->text)) {
        note_deployed_source(translation, node->text, kind);
        return;
    }
    g_autofree char *path = translation->from_git ? g_canonicalize_filename(node->text, job->sync_root)
                                                  : path_beside(job->resolver->bundle->root, node, node->text);
    note_library(translation, node, path);
    if (translation->from_git)
        return;
    g_autofree char *relative = path_relative(job->sync_root, path);
    bool needs_dot = kind == PATH_DEPENDENCY && *relative != '.';
    g_autofree char *text = g_strconcat(needs_dot ? "./" : "", relative, NULL);
    node->text = tree_keep(job->resolver->nodes, text);
}

static const char *pip_option_argument(const char *dependency)
{
    const char *argument = dependency + strlen("-r ");
    return argument + strspn(argument, " ");
}

char *pip_option_path(const char *dependency)
{
    const char *argument = pip_option_argument(dependency);
    char *unquoted = *argument == '"' || *argument == '\'' ? g_shell_unquote(argument, NULL) : NULL;
    return unquoted ? unquoted : g_strdup(argument);
}

// A path in the workspace may be in quotes, which pip needs if it has spaces.
static bool translate_pip_option(const Translation *translation, YamlNode *node, GError **error)
{
    g_autofree char *path = pip_option_path(node->text);
    if (is_relative(path))
        return translate_source(translation, node, pip_option_argument(node->text), PATH_FILE, error);
    note_deployed_source(translation, path, PATH_FILE);
    return true;
}

static bool translate(const Translation *translation, YamlNode *node, PathKind kind, GError **error)
{
    const char *text = node->text;
    if (kind == PATH_UNSUPPORTED) {
        if (is_relative(text))
            return node_fail(node, error, "a local path is not supported here. Use `databricks bundle run`.");
        return true;
    }
    if (kind == PATH_DEPENDENCY && (g_str_has_prefix(text, "-r ") || g_str_has_prefix(text, "-e ")))
        return translate_pip_option(translation, node, error);
    if (kind != PATH_LIBRARY && kind != PATH_DEPENDENCY)
        return translate_source(translation, node, text, kind, error);
    translate_library(translation, node, kind);
    return true;
}

static bool translate_field(const Translation *translation, YamlNode *node, const char *const *keys, PathKind kind,
                            GError **error)
{
    if (node_is_null(node))
        return true;
    if (!*keys)
        return !node->text || translate(translation, node, kind, error);
    if (!streq(*keys, "*"))
        return translate_field(translation, node_edit(node, *keys), keys + 1, kind, error);
    if (node->kind == NODE_LIST)
        FOR_EACH (YamlNode, item, node->children)
            if (!translate_field(translation, item, keys + 1, kind, error))
                return false;
    return true;
}

// `environments` has the sources of each environment, by key.
static bool translate_task(const Translation *translation, YamlNode *task, GHashTable *environments, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(task_fields); i++)
        if (!translate_field(translation, task, task_fields[i].keys, task_fields[i].kind, error))
            return false;
    YamlNode *repeated = node_edit(node_edit(task, "for_each_task"), "task");
    if (repeated)
        return translate_task(translation, repeated, environments, error);
    const YamlNode *key = node_get(task, "environment_key");
    const GPtrArray *shared = key && key->text ? g_hash_table_lookup(environments, key->text) : NULL;
    if (shared)
        FOR_EACH (const char, source, shared)
            g_ptr_array_add(translation->sources, g_strdup(source));
    return true;
}

static bool translate_environments(Translation *translation, YamlNode *list, GHashTable *environments, GError **error)
{
    if (!list || list->kind != NODE_LIST)
        return true;
    FOR_EACH (YamlNode, environment, list->children) {
        const YamlNode *key = node_get(environment, "environment_key");
        translation->sources = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(environments, key && key->text ? (char *)key->text : "", translation->sources);
        if (!translate_field(translation, environment, dependencies_field.keys, dependencies_field.kind, error))
            return false;
    }
    return true;
}

bool paths_translate(DeclaredJob *job, YamlNode *settings, GPtrArray *libraries, GError **error)
{
    Translation translation = {job, .from_git = node_get(settings, "git_source") != NULL, .libraries = libraries};
    g_autoptr(GHashTable) environments =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    if (!translate_environments(&translation, node_edit(settings, "environments"), environments, error))
        return false;
    FOR_EACH (YamlNode, node, node_get(settings, "tasks")->children) {
        DeclaredTask *task = g_new(DeclaredTask, 1);
        *task =
            (DeclaredTask){node_get(node, "task_key")->text, node_origin(node), g_ptr_array_new_with_free_func(g_free)};
        g_ptr_array_add(job->tasks, task);
        translation.sources = task->sources;
        if (!translate_task(&translation, node, environments, error))
            return false;
    }
    return true;
}
