#include "api/pipelines.h"

#include "api/kinds.h"
#include "api/launch.h"
#include "base/error.h"
#include "base/text.h"

#define PIPELINES "/api/2.0/pipelines"
#define MOST_ERRORS 100
#define LISTING_PAGE 100

Pager *pipeline_events(Api *api, const char *pipeline_id, const char *filter)
{
    // A page token may not be combined with the filter.
    g_autofree char *later_pages = g_strdup_printf(PIPELINES "/%s/events?max_results=%d", pipeline_id, LISTING_PAGE);
    g_autoptr(GString) first_page = g_string_new(later_pages);
    url_add(first_page, "filter", filter);
    return pager_new(api, first_page->str, "events", later_pages);
}

char *pipeline_updates_path(const char *pipeline_id, int page_size)
{
    return g_strdup_printf(PIPELINES "/%s/updates?max_results=%d", pipeline_id, page_size);
}

Pager *pipeline_updates(Api *api, const char *pipeline_id)
{
    g_autofree char *path = pipeline_updates_path(pipeline_id, LISTING_PAGE);
    return pager_new(api, path, "updates", NULL);
}

static char *stop_path(const char *pipeline_id)
{
    return g_strdup_printf(PIPELINES "/%s/stop", pipeline_id);
}

bool pipeline_stop(Api *api, const char *pipeline_id, GError **error)
{
    g_autofree char *path = stop_path(pipeline_id);
    return launch_stop(api, path, NULL, error);
}

static const char *pipeline_state(const cJSON *pipeline)
{
    return json_text_or(pipeline, "state", "UNKNOWN");
}

static bool is_idle(const cJSON *pipeline)
{
    const cJSON *latest = cJSON_GetArrayItem(json_get(pipeline, "latest_updates"), 0);
    return text_in(pipeline_state(pipeline), "IDLE FAILED DELETED") && (!latest || update_has_ended(latest));
}

bool pipeline_wait_idle(Api *api, cJSON **pipeline, Millis timeout, GError **error)
{
    g_autofree char *path = kind_path(KIND_PIPELINE, json_text(*pipeline, "pipeline_id"));
    g_autofree char *what = kind_label(KIND_PIPELINE, *pipeline);
    return launch_follow(api, &(Work){path, .ended = is_idle}, what, pipeline_state, timeout, pipeline, error);
}

cJSON *update_start(Api *api, const char *pipeline_id, const cJSON *options, GError **error)
{
    g_autofree char *path = g_strdup_printf(PIPELINES "/%s/updates", pipeline_id);
    g_autofree char *check =
        g_strdup_printf("An update may be going: `databricks-run pipelines updates %s` shows it.", pipeline_id);
    return launch(api, &(Request){"POST", path, .json = options}, "update_id", check, error);
}

static char *update_path(const char *pipeline_id, const char *update_id)
{
    g_autofree char *escaped = g_uri_escape_string(update_id, NULL, false);
    return g_strdup_printf(PIPELINES "/%s/updates/%s", pipeline_id, escaped);
}

cJSON *update_get(Api *api, const char *pipeline_id, const char *update_id, GError **error)
{
    g_autofree char *path = update_path(pipeline_id, update_id);
    g_autoptr(cJSON) reply = api_get(api, path, error);
    if (reply && !json_get(reply, "update"))
        return fail_null(error, ERROR_NOT_FOUND, "the pipeline has no update %s", update_id);
    return cJSON_DetachItemFromObjectCaseSensitive(reply, "update");
}

bool update_has_ended(const cJSON *update)
{
    return text_in(json_text(update, "state"), "COMPLETED FAILED CANCELED");
}

static bool reply_has_ended(const cJSON *reply)
{
    return update_has_ended(json_get(reply, "update"));
}

static const char *reply_state(const cJSON *reply)
{
    return json_text_or(reply, "update.state", "UNKNOWN");
}

cJSON *update_wait(Api *api, const char *pipeline_id, const char *update_id, Millis timeout, GError **error)
{
    g_autofree char *path = update_path(pipeline_id, update_id), *stop = stop_path(pipeline_id);
    g_autofree char *url = update_url(api, pipeline_id, update_id);
    g_autofree char *what = g_strdup_printf("update %s (%s)", update_id, url);
    g_autoptr(cJSON) reply = NULL;
    launch_follow(api, &(Work){path, .cancel_path = stop, .ended = reply_has_ended}, what, reply_state, timeout, &reply,
                  error);
    return cJSON_DetachItemFromObjectCaseSensitive(reply, "update");
}

static bool came_before(const cJSON *event, const cJSON *update)
{
    Millis time;
    return parse_time(json_text_or(event, "timestamp", ""), &time) && time < json_int(update, "creation_time");
}

// Oldest first.
static cJSON *update_errors(Api *api, const char *pipeline_id, const cJSON *update, GError **error)
{
    g_autoptr(Pager) events = pipeline_events(api, pipeline_id, "level='ERROR'");
    g_autoptr(cJSON) errors = cJSON_CreateArray();
    for (cJSON *event; pager_next(events, &event, error);) {
        if (!event || cJSON_GetArraySize(errors) == MOST_ERRORS)
            return g_steal_pointer(&errors);
        bool its_own = json_is(event, "origin.update_id", json_text(update, "update_id"));
        if (!its_own && came_before(event, update))
            return g_steal_pointer(&errors);
        if (its_own && json_is(event, "level", "ERROR"))
            cJSON_InsertItemInArray(errors, 0, cJSON_Duplicate(event, true));
    }
    return NULL;
}

static void describe_event(GString *text, const cJSON *event)
{
    g_string_append_printf(text, "\n%s", json_text_or(event, "message", "An error without a message:"));
    const cJSON *exception;
    cJSON_ArrayForEach (exception, json_get(event, "error.exceptions"))
        g_string_append_printf(text, "\n  %s: %s", json_text_or(exception, "class_name", "Exception"),
                               json_text_or(exception, "message", ""));
}

char *update_explain(Api *api, const char *pipeline_id, const cJSON *update)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "update %s is %s", json_text_or(update, "update_id", "?"),
                    json_text_or(update, "state", "?"));
    g_autoptr(GError) unread = NULL;
    g_autoptr(cJSON) events = update_errors(api, pipeline_id, update, &unread);
    if (unread)
        g_string_append_printf(text, "\nIts events cannot be read: %s", unread->message);
    const cJSON *event;
    cJSON_ArrayForEach (event, events)
        describe_event(text, event);
    return g_string_free(text, false);
}

char *update_url(const Api *api, const char *pipeline_id, const char *update_id)
{
    return page_url(api, "/pipelines/%s/updates/%s", pipeline_id, update_id);
}
