// The settings that can differ from one notebook to the next.
#include "base/each.h"
#include "settings/blocks.h"
#include "settings/secrets.h"
#include "settings/settings.h"
#include "settings/values.h"

#include <string.h>

#define DEFAULT_TIMEOUT HOUR
#define MOST_RETRIES 100

// The blocks that apply to a notebook, strongest first: its `notebooks` entries, then the rest.
static GPtrArray *blocks_for(const Settings *settings, const char *name)
{
    GPtrArray *blocks = name ? patterns_matching(settings->entries, name) : g_ptr_array_new();
    for (int i = 0; i < BLOCK_COUNT; i++)
        g_ptr_array_add(blocks, (YamlNode *)settings->blocks[i]);
    return blocks;
}

static const YamlNode *strongest(const GPtrArray *blocks, const char *key)
{
    FOR_EACH (const YamlNode, block, blocks)
        if (node_get(block, key))
            return node_get(block, key);
    return NULL;
}

static void sort_members(cJSON *object)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    while (object->child)
        g_ptr_array_add(members, cJSON_DetachItemViaPointer(object, object->child));
    g_ptr_array_sort(members, json_compare_keys);
    FOR_EACH (cJSON, member, members)
        cJSON_AddItemToArray(object, member); // it keeps its key
}

static bool read_parameters(const GPtrArray *blocks, const cJSON *flags, cJSON *parameters, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *flag;
    cJSON_ArrayForEach (flag, flags) {
        g_hash_table_add(seen, flag->string);
        cJSON_AddStringToObject(parameters, flag->string, flag->valuestring);
    }
    FOR_EACH (const YamlNode, block, blocks) {
        const YamlNode *map = node_get(block, "parameters");
        if (!map)
            continue;
        FOR_EACH (const YamlNode, parameter, map->children) {
            if (!g_hash_table_add(seen, (char *)parameter->key))
                continue;
            g_autofree char *value = node_expand(parameter, error);
            if (!value)
                return false;
            cJSON_AddStringToObject(parameters, parameter->key, value);
        }
    }
    sort_members(parameters);
    return true;
}

cJSON *settings_parameters(const Settings *settings, const cJSON *given, GError **error)
{
    g_autoptr(GPtrArray) blocks = blocks_for(settings, NULL);
    g_autoptr(cJSON) parameters = cJSON_CreateObject();
    return read_parameters(blocks, given, parameters, error) ? g_steal_pointer(&parameters) : NULL;
}

static int count_choices(const Compute *compute)
{
    return (compute->cluster != NULL) + (compute->new_cluster != NULL) + compute->serverless;
}

// The strongest block that chooses any compute chooses all of it. `serverless: false` only rules that one out.
static bool read_compute(const GPtrArray *blocks, Compute *compute, GError **error)
{
    bool serverless_allowed = true;
    FOR_EACH (const YamlNode, block, blocks) {
        const YamlNode *cluster = node_get(block, "cluster_id"), *spec = node_get(block, "new_cluster");
        const YamlNode *serverless = serverless_allowed ? node_get(block, "serverless") : NULL;
        if (!node_text(cluster, &compute->cluster, error) || !node_flag(serverless, &compute->serverless, error))
            return false;
        compute->new_cluster = spec ? node_json(spec, error) : NULL;
        if (spec && !compute->new_cluster)
            return false;
        if (count_choices(compute) > 1) {
            const YamlNode *first = compute->cluster ? cluster : spec,
                           *second = compute->serverless ? serverless : spec;
            return node_fail(second, error, "%s on line %d chooses the compute too. Keep only one of them.", first->key,
                             first->line);
        }
        if (count_choices(compute) == 1)
            break;
        if (serverless)
            serverless_allowed = false;
    }
    return true;
}

static bool choose_compute(const Settings *settings, const GPtrArray *blocks, const Compute *flags, Compute *compute,
                           GError **error)
{
    *compute = (Compute){g_strdup(flags->cluster), cJSON_Duplicate(flags->new_cluster, true), flags->serverless};
    bool local;
    if (!settings_local_engine(settings, &local, error))
        return false;
    if (local || count_choices(compute) > 0)
        return true;
    return read_compute(blocks, compute, error);
}

bool settings_compute(const Settings *settings, Compute *compute, GError **error)
{
    g_autoptr(GPtrArray) blocks = blocks_for(settings, NULL);
    return choose_compute(settings, blocks, &(Compute){0}, compute, error);
}

static bool read_limits(const GPtrArray *blocks, const RunSettings *flags, RunSettings *result, GError **error)
{
    result->timeout = DEFAULT_TIMEOUT;
    if (flags->timeout >= 0)
        result->timeout = flags->timeout;
    else if (!node_duration(strongest(blocks, "timeout"), &result->timeout, error))
        return false;
    if (flags->retries < 0)
        return node_number(strongest(blocks, "retries"), 0, MOST_RETRIES, &result->retries, error);
    result->retries = flags->retries;
    return true;
}

bool task_key_is_valid(const char *key)
{
    size_t length = strlen(key);
    return length > 0 && length <= LONGEST_TASK_KEY &&
           strspn(key, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-") == length;
}

static bool read_task_key(const GPtrArray *blocks, Value *key, GError **error)
{
    const YamlNode *node = strongest(blocks, "task_key");
    if (!node_text(node, &key->text, error))
        return false;
    if (!key->text)
        return true;
    key->origin = node_origin(node);
    if (task_key_is_valid(key->text))
        return true;
    return node_fail(node, error, "write at most %d letters, digits, dashes and underscores, not '%s'.",
                     LONGEST_TASK_KEY, key->text);
}

bool settings_for_notebook(const Settings *settings, const char *name, const RunSettings *overrides,
                           RunSettings *result, GError **error)
{
    static const RunSettings no_flags = {.timeout = -1, .retries = -1};
    const RunSettings *flags = overrides ? overrides : &no_flags;
    g_autoptr(GPtrArray) blocks = blocks_for(settings, name);
    *result = (RunSettings){.parameters = cJSON_CreateObject()};
    bool ok = read_parameters(blocks, flags->parameters, result->parameters, error);
    if (ok)
        ok = read_limits(blocks, flags, result, error);
    if (ok)
        ok = choose_compute(settings, blocks, &flags->compute, &result->compute, error);
    if (ok)
        ok = read_task_key(blocks, &result->task_key, error);
    if (!ok)
        run_settings_clear(result);
    return ok;
}

static void parameter_values_free(ParameterValues *parameter)
{
    value_clear(&parameter->key);
    g_ptr_array_unref(parameter->values);
    g_free(parameter);
}

// `seen` holds the same strings as `values`.
static bool add_each_value(const char *key, const YamlNode *item, GPtrArray *values, GHashTable *seen, GError **error)
{
    char *value = NULL;
    if (!node_is_null(item) && !node_text(item, &value, error))
        return false;
    if (!value)
        return node_fail(item, error, "for_each has an empty value. Remove it.");
    g_ptr_array_add(values, value);
    if (secret_is_named(key) || secret_is_within(value) || secret_is_in_variable(item->text))
        return node_fail(item, error, "in for_each, " SECRET_IN_STEP_ID);
    if (!g_hash_table_add(seen, value))
        return node_fail(item, error, "for_each has the value '%s' twice. Remove one.", value);
    return true;
}

// --each would take such a text for several values.
static bool check_is_one(const YamlNode *node, const char *value, GError **error)
{
    if (!strchr(value, ',') && !strstr(value, ".."))
        return true;
    return node_fail(node, error,
                     "for_each would take '%s' for one value. Write a list, as in [a, b], or [\"%s\"] if it is one.",
                     value, value);
}

// A list of values, or a single one.
static bool read_each_values(const YamlNode *list, GPtrArray *values, GError **error)
{
    if (node_is_null(list) || (list->kind != NODE_TEXT && list->children->len == 0))
        return node_fail(list, error, "for_each has no values for it. List some, or put the notebook under `skip`.");
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    if (list->kind == NODE_TEXT)
        return add_each_value(list->key, list, values, seen, error) && check_is_one(list, values->pdata[0], error);
    FOR_EACH (const YamlNode, item, list->children)
        if (!add_each_value(list->key, item, values, seen, error))
            return false;
    return true;
}

bool settings_have_for_each(const Settings *settings)
{
    return settings->has_for_each;
}

GPtrArray *settings_for_each(const Settings *settings, const char *name, GError **error)
{
    g_autoptr(GPtrArray) parameters = g_ptr_array_new_with_free_func((GDestroyNotify)parameter_values_free);
    g_autoptr(GPtrArray) entries = patterns_matching(settings->entries, name);
    const YamlNode *map = strongest(entries, "for_each");
    if (!map)
        return g_steal_pointer(&parameters);
    FOR_EACH (const YamlNode, list, map->children) {
        ParameterValues *parameter = g_new(ParameterValues, 1);
        parameter->key = (Value){g_strdup(list->key), node_origin(list)};
        parameter->values = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(parameters, parameter);
        if (!read_each_values(list, parameter->values, error))
            return NULL;
    }
    return g_steal_pointer(&parameters);
}

void run_settings_clear(RunSettings *run_settings)
{
    g_clear_pointer(&run_settings->parameters, cJSON_Delete);
    compute_clear(&run_settings->compute);
    value_clear(&run_settings->task_key);
}

void compute_clear(Compute *compute)
{
    g_clear_pointer(&compute->cluster, g_free);
    g_clear_pointer(&compute->new_cluster, cJSON_Delete);
}
