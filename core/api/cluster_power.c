#include "api/cluster_power.h"

#include "api/clusters.h"
#include "api/kinds.h"
#include "api/launch.h"
#include "base/error.h"
#include "base/text.h"

static const char *state_of(const cJSON *cluster)
{
    return json_text_or(cluster, "state", "UNKNOWN");
}

static bool is_stopped(const cJSON *cluster)
{
    return text_in(state_of(cluster), "TERMINATED ERROR");
}

static bool wait_until_stopped(Api *api, cJSON **cluster, GError **error)
{
    if (is_stopped(*cluster))
        return true;
    g_autofree char *path = kind_path(KIND_CLUSTER, json_text(*cluster, "cluster_id"));
    g_autofree char *what = kind_label(KIND_CLUSTER, *cluster);
    return launch_follow(api, &(Work){path, .ended = is_stopped}, what, state_of, 0, cluster, error);
}

static bool start(Api *api, cJSON **cluster, bool waits, GError **error)
{
    if (is_stopped(*cluster) && !cluster_start(api, cluster, error))
        return false;
    if (waits && !cluster_wait(api, cluster, error))
        return fail_after_launch(error);
    return true;
}

bool cluster_switch_on(Api *api, cJSON **cluster, bool waits, GError **error)
{
    if (streq(state_of(*cluster), "TERMINATING") && !wait_until_stopped(api, cluster, error))
        return false;
    bool ok = start(api, cluster, waits, error);
    if (!ok && loop_interrupted(api->loop, NULL))
        error_append(error, "The cluster may still be starting: `databricks-run clusters stop %s` stops it.",
                     json_text(*cluster, "cluster_id"));
    return ok;
}

bool cluster_switch_off(Api *api, cJSON **cluster, bool waits, GError **error)
{
    if (!text_in(state_of(*cluster), "TERMINATING TERMINATED")) {
        g_autoptr(cJSON) body = cJSON_CreateObject();
        json_set_text(body, "cluster_id", json_text(*cluster, "cluster_id"));
        if (!launch_stop(api, "/api/2.1/clusters/delete", body, error)) // despite its name, this only stops it
            return false;
        json_set_text(*cluster, "state", "TERMINATING");
    }
    if (!waits)
        return true;
    return wait_until_stopped(api, cluster, error);
}
