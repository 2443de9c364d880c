// The runs of one job, or of all jobs, as a source of events.
#include "api/pager.h"
#include "api/runs.h"
#include "base/each.h"
#include "watch/source.h"

static GString *listing(const Source *source)
{
    GString *url = g_string_new("/api/2.2/jobs/runs/list");
    url_add(url, "job_id", source->id);
    url_add_int(url, "limit", SOURCE_PAGE);
    return url;
}

static cJSON *list_all(const Source *source, const GString *url, GError **error)
{
    g_autoptr(Pager) pager = pager_new(source->api, url->str, "runs", NULL);
    return pager_all(pager, error);
}

static cJSON *list_recent(const Source *source, ServerTime *time, GError **error)
{
    g_autoptr(GString) url = listing(source);
    return source_first_page(source->api, url->str, "runs", time, error);
}

static cJSON *list_active(const Source *source, GError **error)
{
    g_autoptr(GString) url = listing(source);
    url_add(url, "active_only", "true");
    return list_all(source, url, error);
}

static cJSON *list_started_from(const Source *source, Millis from, GError **error)
{
    g_autoptr(GString) url = listing(source);
    url_add_int(url, "start_time_from", from);
    return list_all(source, url, error);
}

static cJSON *get(const Source *source, const char *id, GError **error)
{
    g_autoptr(GString) url = g_string_new("/api/2.2/jobs/runs/get");
    url_add(url, "run_id", id);
    url_add(url, "include_history", "true");
    return api_get(source->api, url->str, error);
}

static bool was_repaired(const cJSON *run)
{
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(run, "repair_history"))
        if (json_is(entry, "type", "REPAIR"))
            return true;
    return false;
}

static bool sight(const Source *source, const cJSON *run, Sighting *sighting)
{
    bool ended = run_has_ended(run);
    Millis start = json_int(run, "start_time"), end = ended ? json_int(run, "end_time") : 0;
    *sighting = (Sighting){
        .id = json_text(run, "run_id"),
        .latest = EVENT_STARTED,
        .start = start > 0 ? start : end,
        .latest_at = MAX(start, end),
        .repaired = was_repaired(run),
    };
    if (ended)
        sighting->latest = run_succeeded(run) ? EVENT_SUCCEEDED : EVENT_FAILED;
    sighting->is_task = json_int(run, "job_run_id") && !json_is(run, "job_run_id", sighting->id);
    return sighting->id && sighting->start > 0 && (!source->id || json_is(run, "job_id", source->id));
}

static void copy(Event *event, const char *to, const char *from)
{
    json_set(event->document, to, cJSON_Duplicate(json_get(event->run, from), true));
}

static void describe_result(Event *event)
{
    const cJSON *run = event->run, *details = json_get(run, "status.termination_details");
    const char *state = json_text_or(run, "status.state", json_text(run, "state.life_cycle_state"));
    json_set_text(event->document, "result.state", state);
    json_set_text(event->document, "result.code", json_text_or(details, "code", run_state(run)));
    json_set_text(event->document, "result.type", json_text(details, "type"));
    json_set_text(event->document, "result.message", json_text_or(details, "message", run_message(run)));
}

static void describe_timing(Event *event)
{
    const Sighting *sighting = &event->sighting;
    event_set_time(event, "timing.startedAt", sighting->start);
    if (event->kind != EVENT_STARTED) {
        Millis duration = json_int(event->run, "run_duration");
        event_set_time(event, "timing.endedAt", json_int(event->run, "end_time"));
        json_set_int(event->document, "timing.durationMs", duration ? duration : sighting->latest_at - sighting->start);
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

static void describe_run(Event *event)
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
    // These come last, since an empty value is the user's own.
    g_autoptr(cJSON) parameters = parameters_of(event->run);
    if (parameters->child)
        json_set(event->document, "run.parameters", g_steal_pointer(&parameters));
}

static bool describe(const Source *source, GPtrArray *events, GError **error G_GNUC_UNUSED)
{
    FOR_EACH (Event, event, events) {
        if (source->raw)
            json_merge(event->document, event->run);
        else
            describe_run(event);
    }
    return true;
}

const SourceType job_run_source = {
    .event_names = {"runStarted", "runSucceeded", "runFailed"},
    .list_recent = list_recent,
    .list_active = list_active,
    .list_started_from = list_started_from,
    .get = get,
    .sight = sight,
    .describe = describe,
};
