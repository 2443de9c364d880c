#include "bundle/artifacts.h"

#include "base/each.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "bundle/config/types.h"
#include "bundle/local_path.h"
#include "bundle/references/resolver.h"
#include "settings/optional.h"

#include <fnmatch.h>

#define SETUP_PY_COMMAND "python3 setup.py bdist_wheel"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Artifact, artifact_free)

static bool read_files(Resolver *resolver, Artifact *artifact, GError **error)
{
    const YamlNode *declared = node_get(artifact->node, "files");
    if (!declared)
        return true;
    const YamlNode *files = resolver_copy(resolver, declared, error);
    if (!files || !node_check_kind(files, NODE_LIST, error))
        return false;
    FOR_EACH (const YamlNode, file, files->children) {
        const YamlNode *source = node_get(file, "source");
        if (!source || !source->text)
            return node_fail(file, error, "each entry needs a `source`.");
        g_ptr_array_add(artifact->files, path_beside(resolver->bundle->root, artifact->node, source->text));
    }
    return true;
}

// Reads only where it is and what it makes, which is enough to tell whether the job uses it.
static Artifact *read_artifact(Resolver *resolver, const YamlNode *node, GError **error)
{
    g_autoptr(Artifact) artifact = g_new(Artifact, 1);
    *artifact = (Artifact){node->key, .files = g_ptr_array_new_with_free_func(g_free), .node = node};
    const YamlNode *path = node_get(node, "path");
    const char *folder, *type;
    if (!resolver_text(resolver, path, &folder, error) ||
        !resolver_text(resolver, node_get(node, "type"), &type, error))
        return NULL;
    const char *root = resolver->bundle->root;
    artifact->folder = folder ? path_beside(root, path, folder) : g_strdup(root);
    if (!read_files(resolver, artifact, error))
        return NULL;
    if (streq(type, "whl") && !artifact->files->len) {
        artifact->command = SETUP_PY_COMMAND;
        g_ptr_array_add(artifact->files, g_build_filename(artifact->folder, "dist", "*.whl", NULL));
    }
    return g_steal_pointer(&artifact);
}

static bool read_command(Resolver *resolver, Artifact *artifact, GError **error)
{
    const char *command;
    if (!resolver_text(resolver, node_get(artifact->node, "build"), &command, error))
        return false;
    if (command)
        artifact->command = command;
    if (!g_file_test(artifact->folder, G_FILE_TEST_IS_DIR))
        return node_fail(artifact->node, error, "there is no folder %s.", artifact->folder);
    return resolver_text(resolver, node_get(artifact->node, "executable"), &artifact->shell, error);
}

// Either path may be a glob, so only their folders are compared. An artifact that doesn't say what it makes may make
// anything.
static bool may_make(const Artifact *artifact, const char *library)
{
    g_autofree char *wanted = g_path_get_dirname(library);
    FOR_EACH (const char, file, artifact->files) {
        g_autofree char *made = g_path_get_dirname(file);
        if (streq(made, wanted) || fnmatch(made, wanted, 0) == 0 || fnmatch(wanted, made, 0) == 0)
            return true;
    }
    return !artifact->files->len;
}

// Whether the job names the artifact's files where they are synced to, as in ${workspace.file_path}/dist/a.whl.
static bool is_used_as_synced(const DeclaredJob *job, const Artifact *artifact, const char *settings)
{
    FOR_EACH (const char, file, artifact->files) {
        g_autofree char *folder = g_path_get_dirname(file);
        const char *name = path_below(job->sync_root, folder);
        g_autofree char *remote = name ? g_build_filename(job->file_path, name, "/", NULL) : NULL;
        if (remote && strstr(settings, remote))
            return true;
    }
    return !artifact->files->len && (strstr(settings, ".whl") || strstr(settings, ".jar"));
}

static bool is_used(const DeclaredJob *job, const Artifact *artifact, const GPtrArray *libraries, const char *settings)
{
    FOR_EACH (const YamlNode, library, libraries)
        if (may_make(artifact, library->text))
            return true;
    return artifact->is_uploaded || is_used_as_synced(job, artifact, settings);
}

// A dynamic version makes compute that outlives a run install the wheel again. A job's own clusters always do.
static bool check_no_dynamic_version(const DeclaredJob *job, const Artifact *artifact, const char *settings,
                                     GError **error)
{
    if (!strstr(settings, "\"existing_cluster_id\":") && !strstr(settings, "\"environment_key\":"))
        return true;
    const YamlNode *switches[] = {node_get(artifact->node, "dynamic_version"),
                                  node_find(job->resolver->bundle->config, "presets.artifacts_dynamic_version")};
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++) {
        if (!switches[i])
            continue;
        const YamlNode *value = resolver_copy(job->resolver, switches[i], error);
        if (!value)
            return false;
        if (node_is_true(value))
            return node_fail(value, error,
                             "this is not supported, and without it the compute could keep an older '%s'. Turn it off, "
                             "and have the build give each wheel a new version.",
                             artifact->name);
    }
    return true;
}

// A bundle without `artifacts` builds the setup.py in its root, if a job has a local library.
static const YamlNode *declared_artifacts(const DeclaredJob *job, const GPtrArray *libraries)
{
    const Bundle *bundle = job->resolver->bundle;
    const YamlNode *declared = node_get(bundle->config, "artifacts");
    if (declared || bundle->is_job_file || !libraries->len || !has_file(bundle->root, "setup.py"))
        return declared;
    Tree *nodes = job->resolver->nodes;
    YamlNode *wheel = node_new(nodes, NODE_MAP, bundle->config);
    node_put(wheel, "type", node_new_text(nodes, "whl", wheel));
    YamlNode *implied = node_new(nodes, NODE_MAP, bundle->config);
    node_put(implied, "python_artifact", wheel);
    return implied;
}

static bool add_used(DeclaredJob *job, const YamlNode *declared, const GPtrArray *libraries, GError **error)
{
    g_autofree char *settings = json_print(job->settings);
    bool names_artifact_path = strstr(settings, job->artifact_path) != NULL;
    FOR_EACH (const YamlNode, node, declared->children) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(Artifact) artifact = read_artifact(job->resolver, node, &cause);
        if (!artifact && (libraries->len || names_artifact_path))
            return fail_with(error, &cause);
        if (!artifact)
            continue;
        artifact->is_uploaded = names_artifact_path;
        if (!is_used(job, artifact, libraries, settings))
            continue;
        if (!read_command(job->resolver, artifact, error) || !check_no_dynamic_version(job, artifact, settings, error))
            return false;
        g_ptr_array_add(job->artifacts, g_steal_pointer(&artifact));
    }
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(Artifact *const *)a)->name, (*(Artifact *const *)b)->name);
}

static bool is_built(const DeclaredJob *job, const char *library)
{
    FOR_EACH (const Artifact, artifact, job->artifacts)
        if (artifact->command && may_make(artifact, library))
            return true;
    return false;
}

bool artifacts_choose(DeclaredJob *job, const GPtrArray *libraries, GError **error)
{
    const YamlNode *declared = declared_artifacts(job, libraries);
    if (declared && declared->kind == NODE_MAP && !add_used(job, declared, libraries, error))
        return false;
    g_ptr_array_sort(job->artifacts, compare_names);
    FOR_EACH (const YamlNode, library, libraries) {
        if (is_built(job, library->text) || strstr(library->text, "${"))
            continue;
        g_autoptr(GPtrArray) matches = path_glob(job->sync_root, library->text);
        if (!matches->len)
            return node_fail(library, error, "there is no %s, and nothing under `artifacts` builds it.", library->text);
    }
    return true;
}

bool declared_job_builds(const DeclaredJob *job, const char *path)
{
    FOR_EACH (const Artifact, artifact, job->artifacts) {
        if (!artifact->command)
            continue;
        FOR_EACH (const char, glob, artifact->files)
            if (g_pattern_match_simple(glob, path))
                return true;
        g_autofree char *below = path_relative(artifact->folder, path);
        if (g_str_has_prefix(below, "dist/") || g_str_has_prefix(below, "build/") || strstr(below, ".egg-info/"))
            return true;
    }
    return false;
}
