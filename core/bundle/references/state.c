#include "bundle/references/state.h"

#include "api/workspace.h"
#include "base/error.h"
#include "base/text.h"
#include "bundle/config/load.h"

// The newest formats that we know. A later one is refused, not guessed at.
#define DIRECT_VERSION 3
#define TERRAFORM_VERSION 4

typedef struct {
    const char *group;
    const char *terraform_type; // after "databricks_"
    const char *id_field;       // another name for `id`, or NULL
} ResourceGroup;

// For any other group, Terraform's type is the group's name without its final s.
static const ResourceGroup groups[] = {
    {"alerts", "alert_v2"},
    {"clusters", "cluster", "cluster_id"},
    {"dashboards", "dashboard", "dashboard_id"},
    {"database_catalogs", "database_database_catalog"},
    {"experiments", "mlflow_experiment", "experiment_id"},
    {"genie_spaces", "genie_space", "space_id"},
    {"jobs", "job", "job_id"},
    {"model_serving_endpoints", "model_serving"},
    {"models", "mlflow_model"},
    {"pipelines", "pipeline", "pipeline_id"},
    {"postgres_branches", "postgres_branch"},
    {"registered_models", "registered_model", "full_name"},
    {"schemas", "schema", "full_name"},
    {"sql_warehouses", "sql_endpoint"},
    {"synced_database_tables", "database_synced_database_table"},
    {"volumes", "volume", "full_name"},
};

static char *group_of_type(const char *type)
{
    if (g_str_has_prefix(type, "databricks_"))
        type += strlen("databricks_");
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        if (streq(groups[i].terraform_type, type))
            return g_strdup(groups[i].group);
    return g_strconcat(type, "s", NULL);
}

static bool means_id(const char *group, const char *field)
{
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        if (streq(groups[i].group, group) && streq(groups[i].id_field, field))
            return true;
    return streq(field, "id");
}

// Both engines' states become one object, with the fields of each resource, `id` included, under "resources.GROUP.KEY".
static void add_resource(cJSON *deployed, const char *name, const cJSON *fields, const char *id)
{
    if (!id || !*id)
        return;
    cJSON *resource = cJSON_IsObject(fields) ? cJSON_Duplicate(fields, true) : cJSON_CreateObject();
    json_set_text(resource, "id", id);
    cJSON_AddItemToObject(deployed, name, resource);
}

static cJSON *from_direct(const cJSON *state)
{
    cJSON *deployed = cJSON_CreateObject();
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(state, "state"))
        if (entry->string)
            add_resource(deployed, entry->string, json_get(entry, "state"), json_text(entry, "__id__"));
    return deployed;
}

static cJSON *from_terraform(const cJSON *state)
{
    cJSON *deployed = cJSON_CreateObject();
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(state, "resources")) {
        if (!json_is(entry, "mode", "managed"))
            continue;
        g_autofree char *group = group_of_type(json_text_or(entry, "type", ""));
        g_autofree char *name = g_strjoin(".", "resources", group, json_text_or(entry, "name", ""), NULL);
        const cJSON *fields = json_get(cJSON_GetArrayItem(json_get(entry, "instances"), 0), "attributes");
        // Apps and databases have a name in place of an id. For Postgres the name counts even beside one.
        const char *id = g_str_has_prefix(group, "postgres_") ? NULL : json_text_or(fields, "id", NULL);
        add_resource(deployed, name, fields, id ? id : json_text(fields, "name"));
    }
    return deployed;
}

static Call *start_download(Api *api, const char *path)
{
    g_autofree char *url = workspace_export_path(path, "AUTO", true);
    return api_start(api, &(Request){.url = url, .raw = true});
}

// *state stays NULL if there is no such file.
static bool finish_download(Call *call, const char *path, const char *version_field, int newest, cJSON **state,
                            GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!call_wait(call, &cause)) {
        if (error_is(cause, ERROR_NOT_FOUND))
            return true;
        g_prefix_error(&cause, "cannot read the state of `bundle deploy` in %s: ", path);
        return fail_with(error, &cause);
    }
    *state = json_parse_bytes(call_reply(call)->body);
    if (!cJSON_IsObject(*state) || json_int(*state, version_field) > newest)
        return fail(error, ERROR_REFUSED, "%s is damaged, or in a format that this version does not know.", path);
    return true;
}

// After a migration both engines' files may be there. The one with the higher serial number is the later.
cJSON *state_resources(const cJSON *direct, const cJSON *terraform)
{
    bool use_terraform = !direct || json_int(terraform, "serial") > json_int(direct, "serial");
    return use_terraform ? from_terraform(terraform) : from_direct(direct);
}

// With a feature such as deployment history, the file is only a header. That must not pass for an empty deployment.
static bool check_holds_resources(const cJSON *direct, const char *path, GError **error)
{
    const cJSON *feature = cJSON_GetArrayItem(json_get(direct, "features"), 0);
    if (!feature || cJSON_GetArraySize(json_get(direct, "state")) > 0)
        return true;
    return fail(error, ERROR_REFUSED,
                "%s does not say what is deployed, because the deployment uses the feature '%s'. Use `databricks "
                "bundle run` for this target.",
                path, feature->string ? feature->string : "");
}

static bool read_state(Resolver *resolver, const YamlNode *at, GError **error)
{
    if (resolver->deployed)
        return true;
    const char *folder = resolver_reference(resolver, "workspace.state_path", at, error);
    if (!folder)
        return false;
    g_autofree char *direct_path = g_build_filename(folder, "resources.json", NULL);
    g_autofree char *terraform_path = g_build_filename(folder, "terraform.tfstate", NULL);
    g_autoptr(Call) direct_call = start_download(resolver->api, direct_path);
    g_autoptr(Call) terraform_call = start_download(resolver->api, terraform_path);
    g_autoptr(cJSON) direct = NULL;
    g_autoptr(cJSON) terraform = NULL;
    if (!finish_download(direct_call, direct_path, "state_version", DIRECT_VERSION, &direct, error))
        return false;
    if (!finish_download(terraform_call, terraform_path, "version", TERRAFORM_VERSION, &terraform, error))
        return false;
    if (direct && terraform && !streq(json_text(direct, "lineage"), json_text(terraform, "lineage")))
        return fail(error, ERROR_REFUSED, "%s and %s are from different deployments. Remove the one that is stale.",
                    direct_path, terraform_path);
    if (!check_holds_resources(direct, direct_path, error))
        return false;
    resolver->deployed = state_resources(direct, terraform);
    return true;
}

static const cJSON *find_resource(const Resolver *resolver, const char *group, const char *key)
{
    g_autofree char *name = g_strjoin(".", "resources", group, key, NULL);
    return cJSON_GetObjectItemCaseSensitive(resolver->deployed, name);
}

// Terraform keeps a nested object as a list of one.
static const cJSON *unwrap(const cJSON *value)
{
    return cJSON_IsArray(value) ? value->child : value;
}

// NULL unless the state has a text, a number or a boolean there.
static char *field_text(const cJSON *resource, const char *group, char **parts)
{
    if (!parts[1] && means_id(group, parts[0]))
        return g_strdup(json_text(resource, "id"));
    if (streq(group, "volumes") && streq(parts[0], "volume_path")) {
        g_autofree char *path = g_strdelimit(g_strdup(json_text(resource, "id")), ".", '/');
        return g_strconcat("/Volumes/", path, NULL);
    }
    const cJSON *value = resource;
    for (; *parts; parts++) {
        guint64 index;
        if (g_ascii_string_to_unsigned(*parts, 10, 0, G_MAXINT, &index, NULL))
            value = cJSON_GetArrayItem(value, (int)index);
        else
            value = json_get(unwrap(value), *parts);
    }
    if (cJSON_IsBool(value))
        return g_strdup(cJSON_IsTrue(value) ? "true" : "false");
    return g_strdup(json_text(value, NULL));
}

static const YamlNode *fail_not_deployed(const Bundle *bundle, const char *reference, const YamlNode *at,
                                         GError **error)
{
    return fail_null(error, ERROR_REFUSED,
                     "%s:%d: ${%s} comes from `bundle deploy`, which has not made it in this workspace. Run:\n"
                     "  databricks bundle deploy --target %s",
                     at->file, at->line, reference, bundle->target);
}

const YamlNode *state_value(Resolver *resolver, char **parts, const char *reference, const YamlNode *at, GError **error)
{
    const Bundle *bundle = resolver->bundle;
    if (bundle->is_job_file)
        return node_fail_null(at, error, "${%s} has a meaning only in a bundle. Name the job by its key.", reference);
    if (g_strv_length(parts) < 3)
        return node_fail_null(at, error, "${%s} names no field, as ${resources.jobs.KEY.id} does.", reference);
    const YamlNode *declared = node_get(node_get(node_get(bundle->config, "resources"), parts[0]), parts[1]);
    if (!declared && !python_setting(bundle, "resources"))
        return node_fail_null(at, error, "there is no ${%s}: the bundle has no '%s' among its %s.", reference, parts[1],
                              parts[0]);
    if (!resolver->api)
        return resolver_as_written(resolver, reference, at);
    if (!read_state(resolver, at, error))
        return NULL;
    const cJSON *resource = find_resource(resolver, parts[0], parts[1]);
    if (!resource)
        return fail_not_deployed(bundle, reference, at, error);
    g_autofree char *text = field_text(resource, parts[0], parts + 2);
    if (text)
        return node_new_text(resolver->nodes, text, at);
    if (node_get(declared, parts[2]) && !json_get(resource, parts[2]))
        return fail_not_deployed(bundle, reference, at, error);
    return node_fail_null(at, error, "${%s} is not supported: the state of `bundle deploy` has no such text or number.",
                          reference);
}

bool state_find_job(Resolver *resolver, const char *key, cJSON **deployed, GError **error)
{
    *deployed = NULL;
    if (!resolver->api || resolver->bundle->is_job_file)
        return true;
    if (!read_state(resolver, resolver->bundle->config, error))
        return false;
    const cJSON *resource = find_resource(resolver, "jobs", key);
    if (!resource)
        return true;
    *deployed = cJSON_CreateObject();
    json_set_int(*deployed, "job_id", json_int(resource, "id"));
    const cJSON *schedule = unwrap(json_get(resource, "schedule"));
    if (cJSON_IsObject(schedule))
        json_set_copy(*deployed, "schedule", schedule);
    return true;
}
