// From a job as the files declare it to its settings. Read resolve_job() first.
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "bundle/artifacts.h"
#include "bundle/config/load.h"
#include "bundle/config/merge.h"
#include "bundle/config/types.h"
#include "bundle/defaults.h"
#include "bundle/find_job.h"
#include "bundle/paths.h"
#include "bundle/permissions.h"
#include "bundle/sync.h"
#include "bundle/unsupported.h"

#include <string.h>

// Our copy of a job never starts by itself, alerts nobody, and is no part of the bundle's deployment.
#define DROPPED_FROM_TASKS "email_notifications webhook_notifications notification_settings health"
#define DROPPED_FROM_JOB \
    DROPPED_FROM_TASKS " schedule trigger triggers continuous deployment edit_mode parent_path lifecycle"

static void drop_members(YamlNode *map, const char *keys)
{
    if (!map || map->kind != NODE_MAP)
        return;
    for (guint i = map->children->len; i-- > 0;) {
        const YamlNode *member = map->children->pdata[i];
        if (text_in(member->key, keys))
            node_remove(map, member->key);
    }
}

static void drop_unwanted(YamlNode *settings)
{
    drop_members(settings, DROPPED_FROM_JOB);
    const YamlNode *tasks = node_get(settings, "tasks");
    if (!tasks || tasks->kind != NODE_LIST)
        return;
    FOR_EACH (YamlNode, task, tasks->children) {
        drop_members(task, DROPPED_FROM_TASKS);
        drop_members(node_edit(node_edit(task, "for_each_task"), "task"), DROPPED_FROM_TASKS);
    }
}

static bool check_tasks(const Bundle *bundle, const YamlNode *settings, GError **error)
{
    const YamlNode *tasks = node_get(settings, "tasks");
    if (tasks && !node_check_kind(tasks, NODE_LIST, error))
        return false;
    if (!tasks || !tasks->children->len) {
        node_fail(settings, error, "this job has no `tasks`.");
        if (python_setting(bundle, "resources"))
            error_append(error, "Resources defined in Python are not supported.");
        return false;
    }
    FOR_EACH (const YamlNode, task, tasks->children) {
        const YamlNode *key = node_get(task, "task_key");
        if (!key || !key->text || !*key->text)
            return node_fail(task, error, "this task has no `task_key`.");
    }
    return true;
}

static bool check_parameters(const YamlNode *settings, GError **error)
{
    const YamlNode *parameters = node_get(settings, "parameters");
    if (!parameters || (parameters->text && strstr(parameters->text, "${")))
        return true;
    if (parameters->kind != NODE_LIST)
        return node_fail(parameters, error, "this must be a list, as in `parameters: [{name: day, default: today}]`.");
    FOR_EACH (const YamlNode, parameter, parameters->children)
        if (!node_get(parameter, "name"))
            return node_fail(parameter, error, "this parameter has no `name`.");
    return true;
}

static int compare_task_keys(const void *a, const void *b)
{
    return strcmp(node_get(*(YamlNode *const *)a, "task_key")->text, node_get(*(YamlNode *const *)b, "task_key")->text);
}

// A target's lists were appended to the job's. Their items can be matched up only now that their keys are resolved.
static void merge_overrides(Tree *nodes, YamlNode *settings)
{
    merge_items(nodes, node_edit(settings, "job_clusters"), "job_cluster_key");
    merge_items(nodes, node_edit(settings, "parameters"), "name");
    merge_items(nodes, node_edit(settings, "tasks"), "task_key");
    g_ptr_array_sort(node_edit(settings, "tasks")->children, compare_task_keys);
}

static YamlNode *resolve_settings(Resolver *resolver, const YamlNode *declared, GError **error)
{
    // Dropped first, so that what they refer to is not needed, and then again for the tasks that came from variables.
    YamlNode *settings = node_copy(resolver->nodes, declared);
    drop_unwanted(settings);
    if (!resolver_substitute(resolver, settings, error))
        return NULL;
    drop_unwanted(settings);
    if (!check_tasks(resolver->bundle, settings, error) || !check_parameters(settings, error))
        return NULL;
    if (!resolver->bundle->is_job_file)
        merge_overrides(resolver->nodes, settings);
    return settings;
}

static bool read_target(DeclaredJob *job, const YamlNode *at, GError **error)
{
    const struct {
        const char *path, **text;
    } settings[] =
        {
            {"bundle.name", &job->bundle_name},      {"bundle.mode", &job->mode},
            {"workspace.host", &job->host},          {"workspace.profile", &job->profile},
            {"bundle.git.branch", &job->git_branch},
        },
      folders[] = {
          {"workspace.root_path", &job->root_path},
          {"workspace.file_path", &job->file_path},
          {"workspace.artifact_path", &job->artifact_path},
      };
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (!resolver_setting(job->resolver, settings[i].path, settings[i].text, error))
            return false;
    if (job->mode && !text_in(job->mode, "development production"))
        return node_fail(node_find(job->resolver->bundle->config, "bundle.mode"), error,
                         "this must be development or production.");
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        *folders[i].text = resolver_reference(job->resolver, folders[i].path, at, error);
        if (!*folders[i].text)
            return false;
    }
    job->sync_root = sync_find_root(job->resolver, error);
    return job->sync_root != NULL;
}

static bool resolve_job(DeclaredJob *job, const YamlNode *declared, GError **error)
{
    Resolver *resolver = job->resolver;
    if (!unsupported_check(job, declared, error) || !read_target(job, declared, error))
        return false;
    YamlNode *settings = resolve_settings(resolver, declared, error);
    if (!settings)
        return false;
    g_autoptr(GPtrArray) libraries = g_ptr_array_new();
    if (!paths_translate(job, settings, libraries, error))
        return false;
    job->settings = typed_json(settings, !resolver->api, error);
    if (!job->settings)
        return false;
    if (!permissions_gather(job, error))
        return false;
    if (!resolver->bundle->is_job_file && !defaults_apply(job, error))
        return false;
    job->name = tree_keep(resolver->nodes, json_text_or(job->settings, "name", job->key));
    job->as_declared = cJSON_Duplicate(job->settings, true);
    return artifacts_choose(job, libraries, error);
}

DeclaredJob *declared_job_resolve(const Bundle *bundle, Api *api, const char *wanted, GError **error)
{
    g_assert(bundle->target);
    g_autoptr(DeclaredJob) job = declared_job_new(bundle, api);
    const YamlNode *declared = find_job(job->resolver, wanted, error);
    if (!declared)
        return NULL;
    job->key = declared->key;
    job->origin = node_origin(declared);
    if (!resolve_job(job, declared, error))
        return NULL;
    return g_steal_pointer(&job);
}
