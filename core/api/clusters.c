#include "api/clusters.h"

#include "api/kinds.h"
#include "base/error.h"
#include "base/text.h"

#define LONGEST_WAIT (20 * MINUTE)
// A cluster is looked at twice a second at first, and then once a second.
#define EAGER_FOR (2 * MINUTE)
#define EAGER_INTERVAL (SECOND / 2)
#define LATER_INTERVAL SECOND

char *cluster_label(const cJSON *cluster)
{
    return kind_title(KIND_CLUSTER, cluster);
}

char *clusters_describe(const cJSON *clusters)
{
    GString *lines = g_string_new(NULL);
    int number = 0;
    const cJSON *cluster;
    cJSON_ArrayForEach (cluster, clusters) {
        g_autofree char *label = cluster_label(cluster);
        g_string_append_printf(lines, "\n  %d) %s  %s", ++number, label, json_text_or(cluster, "state", ""));
    }
    if (number == 0)
        g_string_append(lines, "\n  (none that you may see)");
    return g_string_free(lines, false);
}

cJSON *clusters_list(Api *api, GError **error)
{
    return kind_list_all(api, KIND_CLUSTER, error);
}

bool cluster_check_takes_runs(const cJSON *cluster, GError **error)
{
    if (text_in(json_text_or(cluster, "cluster_source", "UI"), "UI API") &&
        !cJSON_IsFalse(json_get(cluster, "workload_type.clients.jobs")))
        return true;
    g_autofree char *label = cluster_label(cluster);
    return fail(error, ERROR_REFUSED,
                "cluster %s can't take runs. Choose an all-purpose cluster that allows the jobs workload.", label);
}

static bool refresh(Api *api, cJSON **cluster, GError **error)
{
    g_autofree char *path = kind_path(KIND_CLUSTER, json_text(*cluster, "cluster_id"));
    // Minutes of waiting for the cluster are not given up over one short outage.
    cJSON *current = api_send(api, &(Request){.url = path, .retry = RETRY_FOR_A_MINUTE}, error);
    if (!current)
        return false;
    cJSON_Delete(*cluster);
    *cluster = current;
    return true;
}

static bool request_start(Api *api, cJSON **cluster, Retry retry, GError **error)
{
    g_autofree char *label = cluster_label(*cluster);
    user_tell(api->user, TONE_NOTE, "Starting cluster %s", label);
    g_autoptr(cJSON) body = cJSON_CreateObject();
    json_set_text(body, "cluster_id", json_text(*cluster, "cluster_id"));
    g_autoptr(GError) cause = NULL;
    Request request = {"POST", "/api/2.1/clusters/start", .json = body, .resend_safe = true, .retry = retry};
    g_autoptr(cJSON) reply = api_send(api, &request, &cause);
    if (!reply && !error_is(cause, ERROR_CONFLICT)) {
        g_propagate_prefixed_error(error, g_steal_pointer(&cause), "cannot start cluster %s: ", label);
        return false;
    }
    json_set_text(*cluster, "state", "PENDING");
    return true;
}

bool cluster_start(Api *api, cJSON **cluster, GError **error)
{
    return request_start(api, cluster, RETRY_BRIEFLY, error);
}

static bool fail_to_start(const cJSON *cluster, const char *label, GError **error)
{
    g_autoptr(GString) reason = g_string_new(json_text_or(cluster, "termination_reason.code", "no reason given"));
    const cJSON *detail;
    cJSON_ArrayForEach (detail, json_get(cluster, "termination_reason.parameters"))
        g_string_append_printf(reason, "\n  %s: %s", detail->string, json_text_or(detail, NULL, ""));
    if (json_text_or(cluster, "state_message", NULL))
        g_string_append_printf(reason, "\n  %s", json_text(cluster, "state_message"));
    return fail(error, ERROR_REFUSED, "cluster %s did not start (it is %s): %s", label,
                json_text_or(cluster, "state", "in no state"), reason->str);
}

static bool wait_for_state(Api *api, cJSON **cluster, GError **error)
{
    g_autofree char *label = cluster_label(*cluster);
    Millis began = clock_now();
    bool starting = false; // once it is, finding it stopped means that the start has failed
    for (;;) {
        const char *state = json_text_or(*cluster, "state", "UNKNOWN");
        Millis waited = clock_now() - began;
        if (text_in(state, "RUNNING RESIZING"))
            return true;
        if (text_in(state, "ERROR UNKNOWN") || (starting && streq(state, "TERMINATED")))
            return fail_to_start(*cluster, label, error);
        if (waited > LONGEST_WAIT)
            return fail(error, ERROR_REFUSED, "cluster %s is still %s after 20 minutes", label, state);
        if (!streq(state, "TERMINATING"))
            starting = true;
        g_autofree char *time = format_duration(waited);
        // The name comes after what changes, so that a narrow window clips it first.
        user_status(api->user, "%s for %s: cluster %s %s", state, time, label,
                    json_text_or(*cluster, "state_message", ""));
        if (streq(state, "TERMINATED") && !request_start(api, cluster, RETRY_FOR_A_MINUTE, error))
            return false;
        if (!loop_sleep(api->loop, waited < EAGER_FOR ? EAGER_INTERVAL : LATER_INTERVAL, error))
            return false;
        if (!refresh(api, cluster, error))
            return false;
    }
}

bool cluster_wait(Api *api, cJSON **cluster, GError **error)
{
    bool ok = wait_for_state(api, cluster, error);
    user_clear_status(api->user);
    return ok;
}
