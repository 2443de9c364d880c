// The updates of a pipeline as a source of events. Their list says what happened, and the event log when and why.
#include "api/kinds.h"
#include "api/pipelines.h"
#include "base/each.h"
#include "base/text.h"
#include "watch/source.h"

// The log can trail the update by a moment.
#define MOST_LOG_READS 4
#define LOG_DELAY SECOND

static cJSON *list_recent(const WatchSource *source, ServerTime *time, GError **error)
{
    g_autofree char *path = pipeline_updates_path(source->id, SOURCE_PAGE);
    return source_first_page(source->api, path, "updates", time, error);
}

// This listing has no filter. It is read until it is seen to descend below `from`.
static cJSON *list_from(const WatchSource *source, Millis from, GError **error)
{
    g_autoptr(Pager) pager = pipeline_updates(source->api, source->id);
    g_autoptr(cJSON) updates = cJSON_CreateArray();
    Millis previous = 0;
    for (cJSON *update; pager_next(pager, &update, error);) {
        Millis created = json_int(update, "creation_time");
        if (!update || (previous < from && created < previous))
            return g_steal_pointer(&updates);
        if (created >= from || !update_has_ended(update))
            cJSON_AddItemToArray(updates, cJSON_Duplicate(update, true));
        previous = created;
    }
    return NULL;
}

static cJSON *get(const WatchSource *source, const char *id, GError **error)
{
    return update_get(source->api, source->id, id, error);
}

static bool take_snapshot(const WatchSource *source G_GNUC_UNUSED, const cJSON *update, RunSnapshot *snapshot)
{
    Millis created = json_int(update, "creation_time");
    *snapshot = (RunSnapshot){json_text(update, "update_id"), EVENT_STARTED, created, created};
    if (update_has_ended(update))
        snapshot->latest = json_is(update, "state", "COMPLETED") ? EVENT_SUCCEEDED : EVENT_FAILED;
    return snapshot->id && created > 0;
}

// The entries of the log that matter for one update; any may be NULL.
typedef struct {
    cJSON *first, *running, *ending, *failure;
} UpdateLog;

static void update_log_free(UpdateLog *log)
{
    cJSON_Delete(log->first);
    cJSON_Delete(log->running);
    cJSON_Delete(log->ending);
    cJSON_Delete(log->failure);
    g_free(log);
}

static Millis time_of(const cJSON *entry)
{
    Millis time = 0;
    parse_time(json_text_or(entry, "timestamp", ""), &time);
    return time;
}

// Whether the update reached one of these states. The API reference leaves `details` out, but the message names it too.
static bool reached(const cJSON *entry, const char *states)
{
    const char *state = json_text(entry, "details.update_progress.state");
    g_auto(GStrv) words = g_strsplit_set(state ? state : json_text_or(entry, "message", ""), " .", -1);
    for (char **word = words; *word; word++)
        if (**word && text_in(*word, states))
            return true;
    return false;
}

static void keep_earliest(cJSON **kept, const cJSON *entry)
{
    if (*kept && time_of(*kept) < time_of(entry))
        return;
    cJSON_Delete(*kept);
    *kept = cJSON_Duplicate(entry, true);
}

static void update_log_add(UpdateLog *log, const cJSON *entry)
{
    if (json_is(entry, "level", "ERROR") && json_get(entry, "error.exceptions"))
        keep_earliest(&log->failure, entry);
    if (!json_is(entry, "event_type", "update_progress"))
        return;
    if (reached(entry, "COMPLETED FAILED CANCELED"))
        keep_earliest(&log->ending, entry);
    else
        keep_earliest(&log->first, entry);
    if (reached(entry, "RUNNING"))
        keep_earliest(&log->running, entry);
}

static bool read_entries(const WatchSource *source, Millis from, GHashTable *logs, GError **error)
{
    g_autofree char *time = format_time(from - SECOND, true);
    g_autofree char *filter = g_strdup_printf("timestamp > '%s'", time);
    g_autoptr(Pager) entries = pipeline_events(source->api, source->id, filter);
    for (cJSON *entry; pager_next(entries, &entry, error);) {
        if (!entry)
            return true;
        UpdateLog *log = g_hash_table_lookup(logs, json_text_or(entry, "origin.update_id", ""));
        if (log)
            update_log_add(log, entry);
    }
    return false;
}

// Reads the log again from the first update whose end is not in it yet, a few times.
static bool read_logs(const WatchSource *source, const GPtrArray *events, GHashTable *logs, GError **error)
{
    Millis from = ((const WatchEvent *)events->pdata[0])->snapshot.start;
    for (int reads = 0; reads < MOST_LOG_READS && from != NEVER; reads++) {
        if (reads > 0 && !loop_sleep(source->api->loop, LOG_DELAY, error))
            return false;
        if (!read_entries(source, from, logs, error))
            return false;
        from = NEVER;
        FOR_EACH (const WatchEvent, event, events) {
            const UpdateLog *log = g_hash_table_lookup(logs, event->snapshot.id);
            if (event->kind != EVENT_STARTED && !log->ending)
                from = MIN(from, event->snapshot.start);
        }
    }
    return true;
}

static cJSON *describe_exceptions(const cJSON *entry)
{
    cJSON *errors = cJSON_CreateArray();
    const cJSON *exception, *frame;
    cJSON_ArrayForEach (exception, json_get(entry, "error.exceptions")) {
        cJSON *described = json_append_object(errors);
        json_set_text(described, "type", json_text(exception, "class_name"));
        json_set_text(described, "code", json_text(exception, "error_class"));
        json_set_text(described, "sqlState", json_text(exception, "sql_state"));
        json_set_text(described, "message", json_text(exception, "message"));
        cJSON *stack = json_set(described, "stack", cJSON_CreateArray());
        cJSON_ArrayForEach (frame, json_get(exception, "stack")) {
            cJSON *place = json_append_object(stack);
            json_set_text(place, "class", json_text(frame, "declaring_class"));
            json_set_text(place, "method", json_text(frame, "method_name"));
            json_set_text(place, "file", json_text(frame, "file_name"));
            json_set(place, "line", cJSON_Duplicate(json_get(frame, "line_number"), false));
        }
    }
    return errors;
}

static void describe_result(WatchEvent *event, const UpdateLog *log)
{
    const cJSON *cause = json_get(log->ending, "error.exceptions") ? log->ending : log->failure;
    json_set_text(event->document, "result.state", json_text(event->run, "state"));
    json_set_text(event->document, "result.message", json_text(log->ending ? log->ending : cause, "message"));
    if (event->kind == EVENT_FAILED)
        json_set(event->document, "result.errors", describe_exceptions(cause));
}

static void describe_timing(WatchEvent *event, const UpdateLog *log)
{
    Millis running = time_of(log->running), end = time_of(log->ending);
    event_set_time(event, "timing.startedAt", log->first ? time_of(log->first) : event->snapshot.start);
    if (event->kind == EVENT_STARTED)
        return;
    event_set_time(event, "timing.runningAt", running);
    event_set_time(event, "timing.endedAt", end);
    if (running && end)
        json_set_int(event->document, "timing.durationMs", end - running);
}

static void describe_update(const WatchSource *source, WatchEvent *event, const UpdateLog *log)
{
    g_autofree char *pipeline_page = page_url(source->api, "/pipelines/%s", source->id);
    g_autofree char *update_page = update_url(source->api, source->id, event->snapshot.id);
    json_set_text(event->document, "pipeline.id", source->id);
    json_set_text(event->document, "pipeline.name", source->name);
    json_set_text(event->document, "pipeline.url", pipeline_page);
    json_set_text(event->document, "update.id", event->snapshot.id);
    json_set_text(event->document, "update.url", update_page);
    if (event->kind != EVENT_STARTED)
        describe_result(event, log);
    describe_timing(event, log);
    json_drop_empty(event->document);
}

static bool describe(const WatchSource *source, GPtrArray *events, GError **error)
{
    g_autoptr(GHashTable) logs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)update_log_free);
    FOR_EACH (const WatchEvent, event, events)
        g_hash_table_insert(logs, (char *)event->snapshot.id, g_new0(UpdateLog, 1));
    if (!read_logs(source, events, logs, error))
        return false;
    FOR_EACH (WatchEvent, event, events) {
        const UpdateLog *log = g_hash_table_lookup(logs, event->snapshot.id);
        const cJSON *entry = event->kind == EVENT_STARTED ? log->first : log->ending;
        if (source->raw)
            json_merge(event->document, entry ? entry : event->run);
        else
            describe_update(source, event, log);
    }
    return true;
}

const WatchSourceType pipeline_update_source = {
    .event_names = {"updateStarted", "updateCompleted", "updateFailed"},
    .list_recent = list_recent,
    .list_from = list_from,
    .get = get,
    .take_snapshot = take_snapshot,
    .describe = describe,
};
