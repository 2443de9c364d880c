#include "engine/workspace/compute.h"

#include "api/clusters.h"
#include "api/resolve.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

typedef struct {
    char *wanted; // the id or name
    Call *lookup; // NULL if it can only be a name
    cJSON *found; // NULL until a step needs it; without a state if we may not look at it
} Cluster;

struct Clusters {
    Api *api;
    const Settings *settings;
    const EngineOptions *options;
    GPtrArray *all; // Cluster
    char *picked;   // the id that the user chose for the steps that have no compute
};

static void cluster_free(Cluster *cluster)
{
    call_free(cluster->lookup);
    cJSON_Delete(cluster->found);
    g_free(cluster->wanted);
    g_free(cluster);
}

static Cluster *find_wanted(const Clusters *clusters, const char *wanted)
{
    FOR_EACH (Cluster, cluster, clusters->all)
        if (streq(cluster->wanted, wanted))
            return cluster;
    return NULL;
}

static void start_lookup(Clusters *clusters, const char *wanted)
{
    if (find_wanted(clusters, wanted))
        return;
    Cluster *cluster = g_new(Cluster, 1);
    *cluster = (Cluster){g_strdup(wanted), resolve_start(clusters->api, KIND_CLUSTER, wanted)};
    g_ptr_array_add(clusters->all, cluster);
}

Clusters *clusters_new(Api *api, const Settings *settings, const EngineOptions *options)
{
    Clusters *clusters = g_new(Clusters, 1);
    *clusters = (Clusters){api, settings, options, g_ptr_array_new_with_free_func((GDestroyNotify)cluster_free)};
    RunSettings defaults = {0};
    if (settings_for_notebook(settings, "", options->overrides, &defaults, NULL) && defaults.compute.cluster)
        start_lookup(clusters, defaults.compute.cluster);
    run_settings_clear(&defaults);
    return clusters;
}

void clusters_free(Clusters *clusters)
{
    g_ptr_array_unref(clusters->all);
    g_free(clusters->picked);
    g_free(clusters);
}

// Returns the id of one of the clusters, which have been shown with numbers.
static const char *ask_for_number(Api *api, const cJSON *choices, GError **error)
{
    for (;;) {
        g_autofree char *reply = api->user->ask(api->user, "Which one? Type its number, or nothing to stop: ");
        if (loop_interrupted(api->loop, error))
            return NULL;
        if (!reply || !*reply)
            return fail_null(error, ERROR_USAGE, "no cluster was chosen");
        guint64 number;
        if (g_ascii_string_to_unsigned(reply, 10, 1, (guint64)cJSON_GetArraySize(choices), &number, NULL))
            return json_text_or(cJSON_GetArrayItem(choices, (int)number - 1), "cluster_id", "");
    }
}

static bool pick_cluster(Clusters *clusters, GError **error)
{
    Api *api = clusters->api;
    const char *file = settings_env(clusters->settings) ? settings_overlay_path(clusters->settings) : "the overlay";
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) choices = clusters_list(api, &cause);
    if (!choices && !error_is(cause, ERROR_DENIED))
        return fail_with(error, &cause);
    g_autofree char *lines = clusters_describe(choices);
    if (!api->user->ask || !choices || !choices->child)
        return fail(error, ERROR_USAGE,
                    "no compute is set. Pass --cluster ID or --serverless, or put `cluster_id: ID` or "
                    "`serverless: true` under `databricks:` in %s. The clusters are:%s",
                    file, lines);
    user_tell(api->user, TONE_NOTE, "No compute is set. The clusters are:%s", lines);
    clusters->picked = g_strdup(ask_for_number(api, choices, error));
    if (!clusters->picked)
        return false;
    user_tell(api->user, TONE_NOTE, "To keep this choice, merge this into %s:\n  databricks:\n    cluster_id: %s", file,
              clusters->picked);
    return true;
}

static bool runs_on_all_purpose_cluster(const Step *step)
{
    if (step->declaration) // any other compute is the server's business
        return step->compute.cluster != NULL;
    return !step->compute.serverless && !step->compute.new_cluster;
}

// The id or name of the step's all-purpose cluster; NULL if it needs none, or if none has been picked yet.
static const char *wanted_by(const Clusters *clusters, const Step *step)
{
    if (!runs_on_all_purpose_cluster(step))
        return NULL;
    return step->compute.cluster ? step->compute.cluster : clusters->picked;
}

static bool finish_lookup(Clusters *clusters, Cluster *cluster, GError **error)
{
    g_autoptr(GError) cause = NULL;
    cluster->found = resolve_finish(clusters->api, KIND_CLUSTER, cluster->lookup, cluster->wanted, &cause);
    // A token that is scoped to jobs may not look. The run then starts the cluster itself, which --no-start forbids.
    if (error_is(cause, ERROR_DENIED) && cluster->lookup && !clusters->options->no_start) {
        cluster->found = cJSON_CreateObject();
        json_set_text(cluster->found, "cluster_id", cluster->wanted);
    }
    if (!cluster->found)
        return fail_with(error, &cause);
    return cluster_check_takes_runs(cluster->found, error);
}

static cJSON *describe_compute(const Clusters *clusters, const Step *step)
{
    cJSON *compute = cJSON_CreateObject();
    const Cluster *cluster = find_wanted(clusters, wanted_by(clusters, step));
    json_set_text(compute, "id", clusters_id_for(clusters, step));
    if (cluster)
        json_set_text(compute, "name", json_text(cluster->found, "cluster_name"));
    else if (step->declaration)
        json_set_text(compute, "name", "the job's own compute");
    else
        json_set_text(compute, "name", step->compute.serverless ? "serverless" : "a new job cluster");
    return compute;
}

cJSON *clusters_choose(Clusters *clusters, const GPtrArray *steps, GError **error)
{
    // All the lookups are started before the first is waited for.
    FOR_EACH (const Step, step, steps) {
        if (!runs_on_all_purpose_cluster(step))
            continue;
        if (!wanted_by(clusters, step) && !pick_cluster(clusters, error))
            return NULL;
        start_lookup(clusters, wanted_by(clusters, step));
    }
    FOR_EACH (const Step, step, steps) {
        Cluster *cluster = find_wanted(clusters, wanted_by(clusters, step));
        if (cluster && !cluster->found && !finish_lookup(clusters, cluster, error))
            return NULL;
    }
    return steps->len > 0 ? describe_compute(clusters, steps->pdata[0]) : cJSON_CreateObject();
}

const char *clusters_id_for(const Clusters *clusters, const Step *step)
{
    const Cluster *cluster = find_wanted(clusters, wanted_by(clusters, step));
    return cluster ? json_text_or(cluster->found, "cluster_id", cluster->wanted) : NULL;
}

static bool get_consent(Clusters *clusters, const Cluster *cluster, GError **error)
{
    const char *state = json_text(cluster->found, "state");
    g_autofree char *label = cluster_label(cluster->found);
    if (clusters->options->no_start)
        return fail(error, ERROR_REFUSED, "cluster %s is %s, and --no-start forbids starting it", label, state);
    g_autofree char *question = g_strdup_printf("Cluster %s is %s. Start it?", label, state);
    if (clusters->options->yes || user_confirms(clusters->api->user, question, true))
        return true;
    if (loop_interrupted(clusters->api->loop, error))
        return false;
    return fail(error, ERROR_REFUSED, "cluster %s was not started", label);
}

bool clusters_get_consent(Clusters *clusters, GError **error)
{
    FOR_EACH (const Cluster, cluster, clusters->all) {
        bool is_stopped = text_in(json_text(cluster->found, "state"), "TERMINATED TERMINATING");
        if (is_stopped && !get_consent(clusters, cluster, error))
            return false;
    }
    return true;
}

bool clusters_start(Clusters *clusters, GError **error)
{
    FOR_EACH (Cluster, cluster, clusters->all)
        if (json_is(cluster->found, "state", "TERMINATED") && !cluster_start(clusters->api, &cluster->found, error))
            return false;
    return true;
}

bool clusters_wait(Clusters *clusters, GError **error)
{
    FOR_EACH (Cluster, cluster, clusters->all)
        if (json_get(cluster->found, "state") && !cluster_wait(clusters->api, &cluster->found, error))
            return false;
    return true;
}
