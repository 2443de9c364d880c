#include "engine/workspace/compute.h"

#include "api/clusters.h"
#include "api/resolve.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

typedef struct {
    char *wanted;   // the id or name
    Call *lookup;   // NULL if it can only be a name
    cJSON *cluster; // NULL until a task needs it; without a state if we may not look at it
} Entry;

struct Clusters {
    Api *api;
    const Settings *settings;
    const RunOptions *options;
    GPtrArray *entries; // Entry
};

static void entry_free(void *self)
{
    Entry *entry = self;
    call_free(entry->lookup);
    cJSON_Delete(entry->cluster);
    g_free(entry->wanted);
    g_free(entry);
}

static Entry *entry_for(Clusters *clusters, const char *wanted)
{
    FOR_EACH (Entry, entry, clusters->entries)
        if (streq(entry->wanted, wanted))
            return entry;
    Entry *entry = g_new(Entry, 1);
    *entry = (Entry){g_strdup(wanted), resolve_start(clusters->api, KIND_CLUSTER, wanted)};
    g_ptr_array_add(clusters->entries, entry);
    return entry;
}

Clusters *clusters_new(Api *api, const Settings *settings, const RunOptions *options)
{
    Clusters *clusters = g_new(Clusters, 1);
    *clusters = (Clusters){api, settings, options, g_ptr_array_new_with_free_func(entry_free)};
    RunSettings usual = {0};
    if (settings_for_notebook(settings, "", &options->overrides, &usual, NULL) && usual.compute.cluster)
        entry_for(clusters, usual.compute.cluster);
    run_settings_clear(&usual);
    return clusters;
}

void clusters_free(Clusters *clusters)
{
    g_ptr_array_unref(clusters->entries);
    g_free(clusters);
}

static char *pick_cluster(Clusters *clusters, GError **error)
{
    Api *api = clusters->api;
    const char *file = settings_env(clusters->settings) ? settings_overlay_path(clusters->settings) : "the overlay";
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) choices = clusters_list(api, &cause);
    if (!choices && !error_is(cause, ERROR_DENIED)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    g_autofree char *lines = clusters_describe(choices);
    if (!api->user->ask || !choices || !choices->child)
        return fail_null(error, ERROR_USAGE,
                         "no compute is set. Pass --cluster ID or --serverless, or put `cluster_id: ID` or "
                         "`serverless: true` under `databricks:` in %s. The clusters are:%s",
                         file, lines);
    user_tell(api->user, TONE_NOTE, "No compute is set. The clusters are:%s", lines);
    for (guint64 number;;) {
        g_autofree char *reply = api->user->ask(api->user, "Which one? Type its number, or nothing to stop: ");
        if (loop_interrupted(api->loop, error))
            return NULL;
        if (!reply || !*reply)
            return fail_null(error, ERROR_USAGE, "no cluster was chosen");
        if (!g_ascii_string_to_unsigned(reply, 10, 1, (guint64)cJSON_GetArraySize(choices), &number, NULL))
            continue;
        const char *id = json_text_or(cJSON_GetArrayItem(choices, (int)number - 1), "cluster_id", "");
        user_tell(api->user, TONE_NOTE, "To keep this choice, merge this into %s:\n  databricks:\n    cluster_id: %s",
                  file, id);
        return g_strdup(id);
    }
}

static bool find_cluster(Clusters *clusters, Entry *entry, GError **error)
{
    g_autoptr(GError) cause = NULL;
    entry->cluster = resolve_finish(clusters->api, KIND_CLUSTER, entry->lookup, entry->wanted, &cause);
    // A token that is scoped to jobs may not look. The run then starts the cluster itself, which --no-start forbids.
    if (error_is(cause, ERROR_DENIED) && entry->lookup && !clusters->options->no_start) {
        entry->cluster = cJSON_CreateObject();
        json_set_text(entry->cluster, "cluster_id", entry->wanted);
    }
    return entry->cluster ? cluster_check_takes_runs(entry->cluster, error) : fail_with(error, &cause);
}

cJSON *clusters_resolve(Clusters *clusters, const GPtrArray *tasks, GError **error)
{
    g_autofree char *picked = NULL;
    FOR_EACH (Task, task, tasks) {
        Compute *compute = &task->settings.compute;
        if (compute->serverless || compute->new_cluster)
            continue;
        if (!compute->cluster && !picked && !(picked = pick_cluster(clusters, error)))
            return NULL;
        compute->cluster = compute->cluster ? compute->cluster : g_strdup(picked);
        entry_for(clusters, compute->cluster);
    }
    g_autoptr(cJSON) first = cJSON_CreateObject();
    FOR_EACH (Task, task, tasks) {
        Compute *compute = &task->settings.compute;
        Entry *entry = compute->cluster ? entry_for(clusters, compute->cluster) : NULL;
        if (entry && !entry->cluster && !find_cluster(clusters, entry, error))
            return NULL;
        if (entry)
            text_assign(&compute->cluster, json_text_or(entry->cluster, "cluster_id", entry->wanted));
        if (first->child)
            continue;
        const char *kind = compute->serverless ? "serverless" : "a new job cluster";
        json_set_text(first, "id", compute->cluster);
        json_set_text(first, "name", entry ? json_text(entry->cluster, "cluster_name") : kind);
    }
    return g_steal_pointer(&first);
}

bool clusters_get_consent(Clusters *clusters, GError **error)
{
    FOR_EACH (const Entry, entry, clusters->entries) {
        const char *state = json_text(entry->cluster, "state");
        if (!text_in(state, "TERMINATED TERMINATING"))
            continue;
        g_autofree char *label = cluster_label(entry->cluster);
        g_autofree char *question = g_strdup_printf("Cluster %s is %s. Start it?", label, state);
        if (clusters->options->no_start)
            return fail(error, ERROR_REFUSED, "cluster %s is %s, and --no-start forbids starting it", label, state);
        if (!clusters->options->yes && !user_confirms(clusters->api->user, question, true))
            return !loop_interrupted(clusters->api->loop, error) &&
                   fail(error, ERROR_REFUSED, "cluster %s was not started", label);
    }
    return true;
}

bool clusters_start(Clusters *clusters, GError **error)
{
    FOR_EACH (Entry, entry, clusters->entries)
        if (json_is(entry->cluster, "state", "TERMINATED") && !cluster_start(clusters->api, &entry->cluster, error))
            return false;
    return true;
}

bool clusters_wait(Clusters *clusters, GError **error)
{
    FOR_EACH (Entry, entry, clusters->entries)
        if (json_get(entry->cluster, "state") && !cluster_wait(clusters->api, &entry->cluster, error))
            return false;
    return true;
}
