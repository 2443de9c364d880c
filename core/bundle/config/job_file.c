// Turns a job file into a bundle of one job, so that the same code resolves both.
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "bundle/config/load.h"
#include "bundle/config/merge.h"

static YamlNode *add_map(Bundle *bundle, YamlNode *parent, const char *key)
{
    YamlNode *map = node_new(bundle->nodes, NODE_MAP, parent);
    node_put(parent, key, map);
    return map;
}

// The job's key is the file's name without its extension.
static const char *key_for(Bundle *bundle, const char *file)
{
    g_autofree char *name = g_path_get_basename(file);
    char *dot = strrchr(name, '.');
    if (dot && dot != name)
        *dot = '\0';
    return tree_keep(bundle->nodes, name);
}

static bool add_jobs(Bundle *bundle, const YamlNode *top, const char *file, GError **error)
{
    if (node_get(top, "resources")) {
        merge_member(bundle->nodes, bundle->config, "resources", node_get(top, "resources"));
        merge_member(bundle->nodes, bundle->config, "variables", node_get(top, "variables"));
        return true;
    }
    const YamlNode *more = node_get(top, "next_page_token");
    if (more)
        return node_fail(more, error,
                         "this is only a job's first page. `databricks-run jobs get --json` gives it all.");
    const YamlNode *settings = node_get(top, "settings");
    if (!settings)
        settings = node_get(top, "new_settings");
    YamlNode *resources = add_map(bundle, bundle->config, "resources");
    YamlNode *jobs = add_map(bundle, resources, "jobs");
    merge_member(bundle->nodes, jobs, key_for(bundle, file), settings ? settings : top);
    return true;
}

Bundle *bundle_load_job_file(const char *path, const char *root, GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = root ? g_canonicalize_filename(root, NULL) : g_path_get_dirname(absolute);
    g_autofree char *file = path_relative(folder, absolute);
    g_autoptr(Bundle) bundle = bundle_new(folder, file);
    bundle->is_job_file = true;
    const YamlNode *top = bundle_read_file(bundle, file, error);
    if (!top)
        return NULL;
    if (!add_jobs(bundle, top, file, error))
        return NULL;
    g_autofree char *name = g_path_get_basename(folder);
    node_put(add_map(bundle, bundle->config, "bundle"), "name", node_new_text(bundle->nodes, name, bundle->config));
    return g_steal_pointer(&bundle);
}
