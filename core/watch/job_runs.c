// The runs of one job, or of all jobs, as a source of events.
#include "api/kinds.h"
#include "base/each.h"
#include "watch/source.h"

static gint64 job_id_of(const WatchSource *source)
{
    return source->id ? g_ascii_strtoll(source->id, NULL, 10) : 0;
}

// Its end, or while it is going its start.
static Millis latest_time(const cJSON *run)
{
    return MAX(json_int(run, "start_time"), run_has_ended(run) ? json_int(run, "end_time") : 0);
}

static cJSON *list_recent(const WatchSource *source, ServerTime *time, GError **error)
{
    g_autofree char *path = runs_list_path(&(RunFilter){job_id_of(source)});
    return source_first_page(source->api, path, "runs", time, error);
}

static cJSON *list_all(const WatchSource *source, RunFilter filter, GError **error)
{
    filter.job_id = job_id_of(source);
    g_autoptr(Pager) pager = runs_list(source->api, &filter);
    return pager_all(pager, error);
}

static cJSON *list_active(const WatchSource *source, GError **error)
{
    return list_all(source, (RunFilter){.active = true}, error);
}

// There is no filter on the end, but the listing is documented to have the latest end first. If its first page is in
// that order, it is read until it goes below `from`. Otherwise the filter on the start has to do.
static cJSON *list_from(const WatchSource *source, Millis from, GError **error)
{
    g_autoptr(Pager) pager = runs_list(source->api, &(RunFilter){job_id_of(source)});
    g_autoptr(cJSON) runs = cJSON_CreateArray();
    Millis previous = NEVER;
    int count = 0;
    for (cJSON *run; pager_next(pager, &run, error); previous = latest_time(run)) {
        if (!run)
            return g_steal_pointer(&runs);
        count++;
        if (count <= SOURCE_PAGE && latest_time(run) > previous)
            return list_all(source, (RunFilter){.since = from}, error);
        cJSON_AddItemToArray(runs, cJSON_Duplicate(run, true));
        bool is_below = run_has_ended(run) && latest_time(run) < MIN(from, latest_time(runs->child));
        if (count >= SOURCE_PAGE && is_below)
            return g_steal_pointer(&runs);
    }
    return NULL;
}

static cJSON *get(const WatchSource *source, const char *id, GError **error)
{
    g_autofree char *path = kind_path(KIND_RUN, id), *with_history = g_strconcat(path, "&include_history=true", NULL);
    return api_get(source->api, with_history, error);
}

static bool was_repaired(const cJSON *run)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(run, "repair_history"))
        if (json_is(entry, "type", "REPAIR"))
            return true;
    return false;
}

static bool take_snapshot(const WatchSource *source, const cJSON *run, RunSnapshot *snapshot)
{
    Millis start = json_int(run, "start_time");
    *snapshot = (RunSnapshot){
        .id = json_text(run, "run_id"),
        .latest = EVENT_STARTED,
        .start = start > 0 ? start : latest_time(run),
        .latest_at = latest_time(run),
        .repaired = was_repaired(run),
    };
    if (run_has_ended(run))
        snapshot->latest = run_succeeded(run) ? EVENT_SUCCEEDED : EVENT_FAILED;
    snapshot->is_task = json_int(run, "job_run_id") && !json_is(run, "job_run_id", snapshot->id);
    return snapshot->id && snapshot->start > 0 && (!source->id || json_is(run, "job_id", source->id));
}

static void copy(WatchEvent *event, const char *to, const char *from)
{
    json_set_copy(event->document, to, json_get(event->run, from));
}

static void describe_result(WatchEvent *event)
{
    const cJSON *run = event->run, *details = json_get(run, "status.termination_details");
    const char *state = json_text_or(run, "status.state", json_text(run, "state.life_cycle_state"));
    json_set_text(event->document, "result.state", state);
    json_set_text(event->document, "result.code", json_text_or(details, "code", run_state(run)));
    json_set_text(event->document, "result.type", json_text(details, "type"));
    json_set_text(event->document, "result.message", json_text_or(details, "message", run_message(run)));
}

static void describe_timing(WatchEvent *event)
{
    const RunSnapshot *snapshot = &event->snapshot;
    event_set_time(event, "timing.startedAt", snapshot->start);
    if (event->kind != EVENT_STARTED) {
        Millis duration = json_int(event->run, "run_duration");
        event_set_time(event, "timing.endedAt", json_int(event->run, "end_time"));
        json_set_int(event->document, "timing.durationMs", duration ? duration : snapshot->latest_at - snapshot->start);
    }
    copy(event, "timing.queuedMs", "queue_duration");
}

static cJSON *parameters_of(const cJSON *run)
{
    cJSON *parameters = cJSON_CreateObject();
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, json_get(run, "job_parameters")) {
        const char *name = json_text(parameter, "name");
        const char *value = json_text(parameter, json_get(parameter, "value") ? "value" : "default");
        if (name && value)
            cJSON_AddStringToObject(parameters, name, value);
    }
    return parameters;
}

static void describe_run(WatchEvent *event)
{
    copy(event, "job.id", "job_id");
    copy(event, "run.id", "run_id");
    copy(event, "run.name", "run_name");
    copy(event, "run.url", "run_page_url");
    copy(event, "run.trigger", "trigger");
    copy(event, "run.creator", "creator_user_name");
    if (event->kind != EVENT_STARTED)
        describe_result(event);
    describe_timing(event);
    json_drop_empty(event->document);
    // These are added after empty values have been dropped, since a parameter may be empty on purpose.
    g_autoptr(cJSON) parameters = parameters_of(event->run);
    if (parameters->child)
        json_set(event->document, "run.parameters", g_steal_pointer(&parameters));
}

static bool describe(const WatchSource *source, GPtrArray *events, GError **error G_GNUC_UNUSED)
{
    FOR_EACH (WatchEvent, event, events) {
        if (source->raw)
            json_merge(event->document, event->run);
        else
            describe_run(event);
    }
    return true;
}

const WatchSourceType job_run_source = {
    .event_names = {"runStarted", "runSucceeded", "runFailed"},
    .list_recent = list_recent,
    .list_active = list_active,
    .list_from = list_from,
    .get = get,
    .take_snapshot = take_snapshot,
    .describe = describe,
};
