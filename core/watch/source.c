#include "watch/source.h"

// The Date header counts whole seconds, so our own clock is the better one wherever the two agree.
static ServerTime server_time(const Reply *reply, Millis sent)
{
    Millis date = reply_date(reply);
    bool agrees = date <= clock_epoch() && sent < date + SECOND;
    if (!date || agrees)
        return (ServerTime){.now = sent};
    return (ServerTime){.now = date, .rough = true};
}

cJSON *source_first_page(Api *api, const char *path, const char *array, ServerTime *time, GError **error)
{
    Millis sent = clock_epoch();
    g_autoptr(Call) call = api_start(api, &(Request){.url = path});
    g_autoptr(cJSON) page = call_json(call, error);
    if (!page)
        return NULL;
    *time = server_time(call_reply(call), sent);
    cJSON *items = cJSON_DetachItemFromObjectCaseSensitive(page, array);
    return items ? items : cJSON_CreateArray();
}

void event_set_time(WatchEvent *event, const char *path, Millis time)
{
    g_autofree char *text = time > 0 ? format_time(time, true) : NULL;
    json_set_text(event->document, path, text);
}
