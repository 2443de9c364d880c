#include "bundle/defaults.h"

#include "base/each.h"
#include "base/text.h"
#include "bundle/config/types.h"
#include "bundle/references/resolver.h"

#define MOST_TAGS 25
#define DEVELOPMENT "development"
#define DEVELOPMENT_CONCURRENT_RUNS 4
#define SHORT_NAME "workspace.current_user.short_name"

static void set_default(cJSON *object, const char *path, cJSON *value)
{
    if (json_get(object, path))
        cJSON_Delete(value);
    else
        json_set(object, path, value);
}

const char *defaults_name_prefix(Resolver *resolver, GError **error)
{
    const char *prefix, *mode;
    if (!resolver_setting(resolver, "presets.name_prefix", &prefix, error))
        return NULL;
    if (prefix)
        return prefix;
    if (!resolver_setting(resolver, "bundle.mode", &mode, error))
        return NULL;
    if (!streq(mode, DEVELOPMENT))
        return "";
    const char *user = resolver_reference(resolver, SHORT_NAME, resolver->bundle->config, error);
    if (!user)
        return NULL;
    g_autofree char *text = g_strdup_printf("[dev %s] ", user);
    return tree_keep(resolver->nodes, text);
}

static bool apply_name(DeclaredJob *job, GError **error)
{
    const char *prefix = defaults_name_prefix(job->resolver, error);
    if (!prefix)
        return false;
    g_autofree char *name = g_strconcat(prefix, json_text_or(job->settings, "name", ""), NULL);
    json_set_text(job->settings, "name", *name ? name : "Untitled");
    return true;
}

// The job's own tag wins, unless it is empty. A tag's key may have dots, so it is no path for json_set().
static void add_tag(cJSON *settings, const char *key, const char *value)
{
    cJSON *tags = json_get(settings, "tags");
    if (!cJSON_IsObject(tags))
        tags = json_set(settings, "tags", cJSON_CreateObject());
    if (json_text_or(cJSON_GetObjectItemCaseSensitive(tags, key), NULL, NULL))
        return;
    cJSON_DeleteItemFromObjectCaseSensitive(tags, key);
    cJSON_AddStringToObject(tags, key, value);
}

static bool apply_tags(DeclaredJob *job, GError **error)
{
    const YamlNode *tags = resolver_section(job->resolver, "presets.tags", NODE_MAP, error);
    if (!tags)
        return false;
    if (tags->children->len > MOST_TAGS)
        return node_fail(tags, error, "a job can have at most %d tags. Remove some.", MOST_TAGS);
    FOR_EACH (const YamlNode, tag, tags->children) {
        if (!node_check_kind(tag, NODE_TEXT, error))
            return false;
        if (!node_is_null(tag))
            add_tag(job->settings, tag->key, tag->text);
    }
    if (!streq(job->mode, DEVELOPMENT) || node_get(tags, "dev"))
        return true;
    const char *user = resolver_reference(job->resolver, SHORT_NAME, tags, error);
    if (!user)
        return false;
    // Not every cloud takes other letters in a tag.
    g_autofree char *plain = g_strdelimit(g_str_to_ascii(user, "C"), "?", '_');
    add_tag(job->settings, "dev", plain);
    return true;
}

static bool apply_concurrency(DeclaredJob *job, GError **error)
{
    const char *preset;
    if (!resolver_setting(job->resolver, "presets.jobs_max_concurrent_runs", &preset, error))
        return false;
    gint64 runs = preset ? g_ascii_strtoll(preset, NULL, 10) : 0;
    if (!runs && streq(job->mode, DEVELOPMENT))
        runs = DEVELOPMENT_CONCURRENT_RUNS;
    if (runs && !json_int(job->settings, "max_concurrent_runs"))
        json_set_int(job->settings, "max_concurrent_runs", runs);
    set_default(job->settings, "max_concurrent_runs", json_new_int(1));
    return true;
}

static bool find_cluster(const DeclaredJob *job, const char **cluster, GError **error)
{
    *cluster = g_getenv("DATABRICKS_CLUSTER_ID");
    if (*cluster && **cluster && streq(job->mode, DEVELOPMENT))
        return true;
    // `compute_id` is the older name.
    if (!resolver_setting(job->resolver, "bundle.compute_id", cluster, error))
        return false;
    return *cluster || resolver_setting(job->resolver, "bundle.cluster_id", cluster, error);
}

// The target's cluster replaces any compute that a task names. A task that names none stays as it is.
static bool apply_cluster(DeclaredJob *job, GError **error)
{
    const char *cluster;
    if (!find_cluster(job, &cluster, error))
        return false;
    if (!cluster)
        return true;
    cJSON *outer;
    cJSON_ArrayForEach (outer, json_get(job->settings, "tasks")) {
        cJSON *task = task_work(outer);
        int before = cJSON_GetArraySize(task);
        json_remove(task, "new_cluster job_cluster_key environment_key existing_cluster_id");
        if (cJSON_GetArraySize(task) < before)
            json_set_text(task, "existing_cluster_id", cluster);
    }
    return true;
}

// `kept` may be NULL.
static void keep_only(cJSON *cluster, const char *attributes, const char *kept)
{
    const cJSON *declared = json_get(cluster, attributes);
    if (!declared)
        return;
    cJSON *remaining = cJSON_CreateObject();
    if (kept)
        json_set_text(remaining, kept, json_text(declared, kept));
    json_set(cluster, attributes, remaining);
}

// A pool decides the machines, and the API refuses a cluster that describes them as well.
static void fit_to_pool(cJSON *cluster)
{
    if (!json_get(cluster, "instance_pool_id")) {
        json_remove(cluster, "driver_instance_pool_id");
        return;
    }
    json_remove(cluster, "node_type_id driver_node_type_id enable_elastic_disk");
    keep_only(cluster, "aws_attributes", "instance_profile_arn");
    keep_only(cluster, "gcp_attributes", "google_service_account");
    keep_only(cluster, "azure_attributes", NULL);
}

static void complete_clusters(cJSON *settings)
{
    cJSON *item;
    cJSON_ArrayForEach (item, json_get(settings, "tasks"))
        fit_to_pool(json_get(item, "new_cluster"));
    cJSON_ArrayForEach (item, json_get(settings, "job_clusters")) {
        cJSON *cluster = json_get(item, "new_cluster");
        if (!cJSON_IsObject(cluster))
            continue;
        fit_to_pool(cluster);
        if (!json_get(cluster, "autoscale"))
            set_default(cluster, "num_workers", json_new_int(0));
        if (!json_get(cluster, "workload_type.clients"))
            continue;
        set_default(cluster, "workload_type.clients.notebooks", cJSON_CreateTrue());
        set_default(cluster, "workload_type.clients.jobs", cJSON_CreateTrue());
    }
}

static bool apply_run_as(DeclaredJob *job, GError **error)
{
    if (json_get(job->settings, "run_as") || !node_get(job->resolver->bundle->config, "run_as"))
        return true;
    const YamlNode *declared = resolver_section(job->resolver, "run_as", NODE_MAP, error);
    if (!declared)
        return false;
    g_autoptr(cJSON) run_as = typed_json(declared, true, error);
    if (!run_as)
        return false;
    // An empty name must not quietly mean whoever is logged in.
    if (cJSON_GetArraySize(run_as) != 1)
        return node_fail(declared, error, "this must have either a `user_name` or a `service_principal_name`.");
    json_set(job->settings, "run_as", g_steal_pointer(&run_as));
    return true;
}

bool defaults_apply(DeclaredJob *job, GError **error)
{
    complete_clusters(job->settings);
    cJSON *parameter;
    cJSON_ArrayForEach (parameter, json_get(job->settings, "parameters"))
        if (cJSON_IsObject(parameter))
            set_default(parameter, "default", cJSON_CreateString(""));
    if (!json_get(job->settings, "queue"))
        json_set_bool(job->settings, "queue.enabled", true);
    json_set_text(job->settings, "format", "MULTI_TASK");
    if (!apply_name(job, error) || !apply_tags(job, error))
        return false;
    if (!apply_concurrency(job, error) || !apply_cluster(job, error))
        return false;
    return apply_run_as(job, error);
}
