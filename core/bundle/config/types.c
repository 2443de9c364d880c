#include "bundle/config/types.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

#include <math.h>

#define INTEGER_FIELDS \
    "accelerator_count archive_window_periods autotermination_minutes boot_disk_size concurrency dbt_cloud_job_id " \
    "ebs_volume_count ebs_volume_iops ebs_volume_size ebs_volume_throughput first_on_demand job_id local_ssd_count " \
    "max_concurrent_runs max_retries max_workers min_retry_interval_millis min_workers num_gpus num_workers " \
    "refresh_window_periods remote_disk_throughput spot_bid_price_percent timeout_seconds " \
    "total_initial_remote_disk_size"
#define DECIMAL_FIELDS "spot_bid_max_price"
#define BOOLEAN_FIELDS \
    "apply_policy_default_values detect_data_changes disable_auto_optimization disabled enable_citations " \
    "enable_confidence_scores enable_elastic_disk enable_encryption enable_local_disk_encryption enable_rationales " \
    "enabled full_refresh include_applied_filters is_single_node jobs multilabel notebooks " \
    "only_refresh_complete_periods overwrite_existing " \
    "pause_subscriptions paused refresh_after_update retry_on_timeout run_as_repl use_ml_runtime " \
    "use_preemptible_executors"
// Their keys are the user's own, so all their values are strings.
#define TEXT_MAPS \
    "base_parameters custom_tags filters job_parameters named_parameters notebook_base_parameters notebook_params " \
    "parameters python_named_params spark_conf spark_env_vars sql_params tags variables"
// We read these ourselves, so the server would never see one that is written in another shape.
#define LISTS_OF_MAPS "depends_on environments job_clusters libraries tasks"
#define MAPS "base_parameters git_source new_cluster run_as spark_conf spark_env_vars tags task"
// An empty text is a value here. Anywhere else it means that the field is not set.
#define MAY_BE_EMPTY "default left right"

#define TRUE_WORDS "true y Y yes Yes YES on On ON"
#define FALSE_WORDS "false n N no No NO off Off OFF"
// A warehouse's id has this many hex digits, and can look like a number. From here on nothing is respelled.
#define SHORTEST_ID 16
#define MOST_DECIMALS 30

// The shortest spelling without an exponent that gives the same number, or NULL.
static char *decimal_as_text(double number)
{
    for (int decimals = 0; decimals <= MOST_DECIMALS; decimals++) {
        g_autofree char *format = g_strdup_printf("%%.%df", decimals);
        char text[2 * MOST_DECIMALS];
        g_ascii_formatd(text, sizeof text, format, number);
        if (g_ascii_strtod(text, NULL) == number)
            return g_strdup(text);
    }
    return NULL;
}

static bool parse_decimal(const char *text, double *number)
{
    char *end;
    *number = g_ascii_strtod(text, &end);
    return end != text && !*end && isfinite(*number);
}

char *scalar_as_text(const char *typed)
{
    if (text_in(typed, "True TRUE False FALSE"))
        return g_ascii_strdown(typed, -1);
    if (!*typed || !strchr("+-." G_CSET_DIGITS, *typed) || strlen(typed) >= SHORTEST_ID)
        return NULL;
    g_autoptr(GString) digits = g_string_new(typed);
    g_string_replace(digits, "_", "", 0);
    double number;
    return parse_decimal(digits->str, &number) ? decimal_as_text(number) : NULL;
}

bool node_is_true(const YamlNode *node)
{
    return node && text_in(node->text, TRUE_WORDS " True TRUE");
}

bool node_check_kind(const YamlNode *node, YamlKind kind, GError **error)
{
    static const char *const advice[] = {
        [NODE_TEXT] = "text. Put a value with brackets or braces in quotes",
        [NODE_LIST] = "a list",
        [NODE_MAP] = "keys with their values",
    };
    if (node->kind == kind)
        return true;
    return node_fail(node, error, "this must be %s.", advice[kind]);
}

static cJSON *typed_scalar(const YamlNode *node, const char *field, GError **error)
{
    if (text_in(field, INTEGER_FIELDS)) {
        gint64 number;
        if (!g_ascii_string_to_signed(node->text, 10, G_MININT64, G_MAXINT64, &number, NULL))
            return node_fail_null(node, error, "this must be a whole number.");
        return json_new_int(number);
    }
    if (text_in(field, DECIMAL_FIELDS)) {
        double number;
        g_autofree char *digits = parse_decimal(node->text, &number) ? decimal_as_text(number) : NULL;
        if (!digits)
            return node_fail_null(node, error, "this must be a number.");
        return cJSON_CreateRaw(digits);
    }
    if (!text_in(field, BOOLEAN_FIELDS))
        return cJSON_CreateString(node->text);
    if (!node_is_true(node) && !text_in(node->text, FALSE_WORDS " False FALSE"))
        return node_fail_null(node, error, "this must be true or false.");
    return cJSON_CreateBool(node_is_true(node));
}

static cJSON *text_map(const YamlNode *map, GError **error)
{
    g_autoptr(cJSON) object = cJSON_CreateObject();
    FOR_EACH (const YamlNode, member, map->children) {
        if (!node_check_kind(member, NODE_TEXT, error))
            return NULL;
        if (!node_is_null(member))
            cJSON_AddStringToObject(object, member->key, member->text);
    }
    return g_steal_pointer(&object);
}

static bool is_unset(const YamlNode *node, const char *field)
{
    return node_is_null(node) || (*field && streq(node->text, "") && !text_in(field, MAY_BE_EMPTY));
}

static bool is_reference(const YamlNode *node)
{
    return node->text && strstr(node->text, "${");
}

static bool check_shape(const YamlNode *node, const char *field, GError **error)
{
    if (text_in(field, MAPS) || g_str_has_suffix(field, "_task"))
        return node_check_kind(node, NODE_MAP, error);
    if (!text_in(field, LISTS_OF_MAPS))
        return true;
    if (!node_check_kind(node, NODE_LIST, error))
        return false;
    FOR_EACH (const YamlNode, item, node->children)
        if (!node_is_null(item) && !is_reference(item) && !node_check_kind(item, NODE_MAP, error))
            return false;
    return true;
}

// `field` is "" for an item of a list.
static cJSON *convert(const YamlNode *node, const char *field, bool keep_references, GError **error)
{
    if (node->flaw)
        return fail_null(error, ERROR_CONFIG, "%s", node->flaw);
    if (keep_references && is_reference(node))
        return cJSON_CreateString(node->text);
    if (!check_shape(node, field, error)) {
        if (streq(field, "depends_on"))
            error_append(error, "Write it as `depends_on: [{task_key: KEY}]`.");
        return NULL;
    }
    if (node->text)
        return typed_scalar(node, field, error);
    bool is_map = node->kind == NODE_MAP;
    if (is_map && text_in(field, TEXT_MAPS))
        return text_map(node, error);
    g_autoptr(cJSON) json = is_map ? cJSON_CreateObject() : cJSON_CreateArray();
    FOR_EACH (const YamlNode, child, node->children) {
        const char *child_field = is_map ? child->key : "";
        if (is_unset(child, child_field))
            continue;
        cJSON *value = convert(child, child_field, keep_references, error);
        if (!value)
            return NULL;
        if (is_map)
            cJSON_AddItemToObject(json, child->key, value);
        else
            cJSON_AddItemToArray(json, value);
    }
    return g_steal_pointer(&json);
}

cJSON *typed_json(const YamlNode *node, bool keep_references, GError **error)
{
    return convert(node, "", keep_references, error);
}
