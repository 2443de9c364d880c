#include "settings/misplaced.h"

#include "base/text.h"

#include <string.h>

// The first of `homes` is the one to suggest. Words that other tools use freely, such as `tags`, are not here.
static const struct {
    const char *fields, *homes;
} api_fields[] = {
    {"run_as environments performance_target queue budget_policy_id usage_policy_id access_control_list "
     "environment_variables duration_target",
     "submit saved_job"},
    {"git_source run_name", "submit"},
    {"email_notifications webhook_notifications notification_settings health", "submit task saved_job"},
    {"libraries environment_key environment_variables_key min_retry_interval_millis retry_on_timeout", "task"},
    {"schedule trigger continuous max_concurrent_runs", "saved_job"},
    {"spark_version node_type_id driver_node_type_id num_workers autoscale spark_conf spark_env_vars custom_tags "
     "policy_id instance_pool_id init_scripts data_security_mode runtime_engine single_user_name aws_attributes "
     "azure_attributes gcp_attributes",
     "new_cluster"},
};

bool check_api_field_place(const YamlNode *member, const char *parent, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(api_fields); i++) {
        const char *homes = api_fields[i].homes;
        if (!text_in(member->key, api_fields[i].fields) || text_in(parent, homes))
            continue;
        return node_fail(member, error, "this has no effect here. It belongs under `%.*s:` in a `databricks:` block.",
                         (int)strcspn(homes, " "), homes);
    }
    return true;
}
