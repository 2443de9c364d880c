// `clusters`: all-purpose clusters.
#include "api/cluster_power.h"
#include "services/service.h"

static const TableColumn columns[] = {
    {"CLUSTER", "cluster_id"},    {"NAME", "cluster_name"},         {"STATE", "state"},
    {"RUNTIME", "spark_version"}, {"CREATOR", "creator_user_name"}, {0},
};

static const TableColumn fields[] = {
    {"Cluster", "cluster_id"},
    {"Name", "cluster_name"},
    {"State", "state"},
    {"Message", "state_message"},
    {"Stopped for", "termination_reason.code"},
    {"Runtime", "spark_version"},
    {"Node type", "node_type_id"},
    {"Workers", "num_workers"},
    {"Most workers", "autoscale.max_workers"},
    {"Access mode", "data_security_mode"},
    {"Creator", "creator_user_name"},
    {0},
};

static bool switch_cluster(Cli *cli, bool on, GError **error)
{
    g_autoptr(cJSON) cluster = resolve_operand(cli, KIND_CLUSTER, error);
    if (!cluster)
        return false;
    g_autofree char *label = kind_label(KIND_CLUSTER, cluster);
    bool waits = !service_args.no_wait;
    bool switched =
        on ? cluster_switch_on(cli->api, &cluster, waits, error) : cluster_switch_off(cli->api, &cluster, waits, error);
    if (switched)
        show_object(fields, cluster);
    return log_outcome(cli, *error, on ? "START" : "STOP", "%s", label);
}

static bool start(Cli *cli, GError **error)
{
    return switch_cluster(cli, true, error);
}

static bool stop(Cli *cli, GError **error)
{
    return switch_cluster(cli, false, error);
}

static const Option switch_options[] = {
    {.shared = &no_wait_option},
    {.shared = &role_option},
    {0},
};

static const View listing = {KIND_CLUSTER, columns}, detail = {KIND_CLUSTER, fields};

static const Command verbs[] = {
    {"list", "list all-purpose clusters", NULL, {list_options}, .run = run_listing, .data = &listing},
    {"get", "show a cluster", "CLUSTER", .run = run_detail, .data = &detail},
    {"start", "start a cluster, and wait until it runs", "CLUSTER", {switch_options}, .run = start},
    {"stop", "terminate a cluster, which can be started again", "CLUSTER", {switch_options}, .run = stop},
    {0},
};

const Command clusters_command = {
    "clusters",
    "list, start and stop all-purpose clusters",
    .examples = "databricks-run clusters start etl-shared\n",
    .verbs = verbs,
};
