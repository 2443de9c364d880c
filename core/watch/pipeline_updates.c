// The updates of a pipeline as a source of events. Their list says what happened, and the event log when and why.
#include "api/kinds.h"
#include "api/pipelines.h"
#include "base/each.h"
#include "base/text.h"
#include "watch/source.h"

// The log can trail the update by a moment.
#define MOST_LOG_READS 4
#define LOG_DELAY SECOND

static cJSON *list_recent(const Source *source, ServerTime *time, GError **error)
{
    g_autofree char *path = pipeline_updates_path(source->id, SOURCE_PAGE);
    return source_first_page(source->api, path, "updates", time, error);
}

// This listing has no filter. It is read until it is seen to descend below `from`.
static cJSON *list_from(const Source *source, Millis from, GError **error)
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

static cJSON *get(const Source *source, const char *id, GError **error)
{
    return update_get(source->api, source->id, id, error);
}

static bool sight(const Source *source G_GNUC_UNUSED, const cJSON *update, Sighting *sighting)
{
    Millis created = json_int(update, "creation_time");
    *sighting = (Sighting){json_text(update, "update_id"), EVENT_STARTED, created, created};
    if (update_has_ended(update))
        sighting->latest = json_is(update, "state", "COMPLETED") ? EVENT_SUCCEEDED : EVENT_FAILED;
    return sighting->id && created > 0;
}

// The entries of the log that matter for one update; any may be NULL.
typedef struct {
    cJSON *first, *running, *ending, *failure;
} Story;

static void story_free(Story *story)
{
    cJSON_Delete(story->first);
    cJSON_Delete(story->running);
    cJSON_Delete(story->ending);
    cJSON_Delete(story->failure);
    g_free(story);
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

static void story_add(Story *story, const cJSON *entry)
{
    if (json_is(entry, "level", "ERROR") && json_get(entry, "error.exceptions"))
        keep_earliest(&story->failure, entry);
    if (!json_is(entry, "event_type", "update_progress"))
        return;
    if (reached(entry, "COMPLETED FAILED CANCELED"))
        keep_earliest(&story->ending, entry);
    else
        keep_earliest(&story->first, entry);
    if (reached(entry, "RUNNING"))
        keep_earliest(&story->running, entry);
}

static bool read_log(const Source *source, Millis from, GHashTable *stories, GError **error)
{
    g_autofree char *time = format_time(from - SECOND, true);
    g_autofree char *filter = g_strdup_printf("timestamp > '%s'", time);
    g_autoptr(Pager) log = pipeline_events(source->api, source->id, filter);
    for (cJSON *entry; pager_next(log, &entry, error);) {
        if (!entry)
            return true;
        Story *story = g_hash_table_lookup(stories, json_text_or(entry, "origin.update_id", ""));
        if (story)
            story_add(story, entry);
    }
    return false;
}

// Reads the log again from the first update whose end is not in it yet, a few times.
static bool read_stories(const Source *source, const GPtrArray *events, GHashTable *stories, GError **error)
{
    Millis from = ((const Event *)events->pdata[0])->sighting.start;
    for (int reads = 0; reads < MOST_LOG_READS && from != NEVER; reads++) {
        if ((reads && !loop_sleep(source->api->loop, LOG_DELAY, error)) || !read_log(source, from, stories, error))
            return false;
        from = NEVER;
        FOR_EACH (const Event, event, events) {
            const Story *story = g_hash_table_lookup(stories, event->sighting.id);
            if (event->kind != EVENT_STARTED && !story->ending)
                from = MIN(from, event->sighting.start);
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

static void describe_result(Event *event, const Story *story)
{
    const cJSON *cause = json_get(story->ending, "error.exceptions") ? story->ending : story->failure;
    json_set_text(event->document, "result.state", json_text(event->run, "state"));
    json_set_text(event->document, "result.message", json_text(story->ending ? story->ending : cause, "message"));
    if (event->kind == EVENT_FAILED)
        json_set(event->document, "result.errors", describe_exceptions(cause));
}

static void describe_timing(Event *event, const Story *story)
{
    Millis running = time_of(story->running), end = time_of(story->ending);
    event_set_time(event, "timing.startedAt", story->first ? time_of(story->first) : event->sighting.start);
    if (event->kind == EVENT_STARTED)
        return;
    event_set_time(event, "timing.runningAt", running);
    event_set_time(event, "timing.endedAt", end);
    if (running && end)
        json_set_int(event->document, "timing.durationMs", end - running);
}

static void describe_update(const Source *source, Event *event, const Story *story)
{
    g_autofree char *pipeline_page = page_url(source->api, "/pipelines/%s", source->id);
    g_autofree char *update_page = update_url(source->api, source->id, event->sighting.id);
    json_set_text(event->document, "pipeline.id", source->id);
    json_set_text(event->document, "pipeline.name", source->name);
    json_set_text(event->document, "pipeline.url", pipeline_page);
    json_set_text(event->document, "update.id", event->sighting.id);
    json_set_text(event->document, "update.url", update_page);
    if (event->kind != EVENT_STARTED)
        describe_result(event, story);
    describe_timing(event, story);
    json_drop_empty(event->document);
}

static bool describe(const Source *source, GPtrArray *events, GError **error)
{
    g_autoptr(GHashTable) stories = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)story_free);
    FOR_EACH (const Event, event, events)
        g_hash_table_insert(stories, (char *)event->sighting.id, g_new0(Story, 1));
    if (!read_stories(source, events, stories, error))
        return false;
    FOR_EACH (Event, event, events) {
        const Story *story = g_hash_table_lookup(stories, event->sighting.id);
        const cJSON *entry = event->kind == EVENT_STARTED ? story->first : story->ending;
        if (source->raw)
            json_merge(event->document, entry ? entry : event->run);
        else
            describe_update(source, event, story);
    }
    return true;
}

const SourceType pipeline_update_source = {
    .event_names = {"updateStarted", "updateCompleted", "updateFailed"},
    .list_recent = list_recent,
    .list_from = list_from,
    .get = get,
    .sight = sight,
    .describe = describe,
};
