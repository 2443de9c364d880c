#include "bundle/open.h"

#include "base/error.h"
#include "base/path.h"
#include "bundle/references/references.h"
#include "project/git.h"
#include "settings/host.h"

// Copies a member of `workspace`. It is needed before there is a workspace, so it is resolved without one.
static bool copy_setting(Resolver *resolver, const char *key, YamlNode *to, GError **error)
{
    const YamlNode *node = node_get(node_get(resolver->bundle->config, "workspace"), key);
    const char *text;
    if (!resolver_text(resolver, node, &text, error))
        return false;
    if (text)
        node_put(to, key, node_new_text(resolver->bundle->nodes, text, node));
    return true;
}

static bool adopt_bundle(Settings *settings, const Bundle *bundle, GError **error)
{
    static const char *const keys[] = {"host", "profile", "workspace_id"};
    g_autoptr(Resolver) resolver = references_resolver(bundle, NULL);
    YamlNode *workspace = node_new(bundle->nodes, NODE_MAP, bundle->config);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (!copy_setting(resolver, keys[i], workspace, error))
            return false;
    YamlNode *host = node_edit(workspace, "host");
    const YamlNode *id = node_get(workspace, "workspace_id");
    if (host && id && !strchr(host->text, '?')) {
        g_autofree char *with_id = host_with_id(host->text, id->text);
        host->text = tree_keep(bundle->nodes, with_id);
    }
    settings_adopt_bundle(settings, bundle->root, bundle->target, workspace);
    return true;
}

bool bundle_stands_alone(const char *folder)
{
    g_autofree char *project = settings_find_root(folder);
    g_autofree char *bundle = project ? NULL : bundle_find_root(folder);
    return bundle != NULL;
}

// Outside any project or bundle, a job file belongs to the checkout or the folder that it is run from.
static char *root_of_job_file(const BundleRequest *request)
{
    char *root = bundle_find_root(request->folder);
    if (root)
        return root;
    g_autofree char *here = g_canonicalize_filename(request->folder ? request->folder : ".", NULL);
    g_autofree char *file = g_canonicalize_filename(request->job_file, NULL);
    g_autofree char *top = request->folder ? NULL : git_top(here);
    if (top && path_below(top, file))
        return g_steal_pointer(&top);
    return path_below(here, file) ? g_steal_pointer(&here) : g_path_get_dirname(file);
}

static Bundle *load_bundle(const BundleRequest *request, const char *project, GError **error)
{
    if (request->job_file) {
        g_autofree char *root = project ? g_strdup(project) : root_of_job_file(request);
        return bundle_load_job_file(request->job_file, root, error);
    }
    g_autofree char *root = bundle_find_root(request->folder);
    if (root)
        return bundle_load(root, error);
    return fail_null(error, ERROR_USAGE,
                     "there is no databricks.yml in this folder or above it. Name the bundle with --project DIR, or "
                     "give a job file. For a job in the workspace, use `databricks-run jobs`.");
}

// A bundle's target need not be one of the project's environments. A job file has no targets, so there it must be.
static Settings *load_settings(const char *project, const Bundle *bundle, const char *typed_env, GError **error)
{
    if (!project)
        return settings_new_empty();
    if (bundle->is_job_file)
        return settings_load(project, typed_env, error);
    g_autoptr(Settings) settings = settings_load(project, NULL, error);
    if (!settings)
        return NULL;
    g_autoptr(GPtrArray) environments = settings_environments(settings);
    if (g_ptr_array_find_with_equal_func(environments, bundle->target, g_str_equal, NULL))
        return settings_load(project, bundle->target, error);
    return g_steal_pointer(&settings);
}

Bundle *bundle_open(const BundleRequest *request, Settings **settings, GError **error)
{
    g_autofree char *project = settings_find_root(request->project ? request->project : request->folder);
    g_autoptr(Bundle) bundle = load_bundle(request, project, error);
    if (!bundle || !bundle_select(bundle, request->target, request->variables, error))
        return NULL;
    g_autoptr(Settings) loaded = load_settings(project, bundle, request->target, error);
    if (!loaded || !adopt_bundle(loaded, bundle, error))
        return NULL;
    *settings = g_steal_pointer(&loaded);
    return g_steal_pointer(&bundle);
}
