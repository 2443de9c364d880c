#include "api/api.h"

#include "api/auth.h"
#include "base/error.h"

#define BATCH_WIDTH 20

// The documented limits, which the whole workspace shares. The first row, for polling, and the last two are our own.
static const struct {
    const char *path;
    guint per_second;
} limits[] = {
    {"/api/2.2/jobs/runs/get?", 10},
    {"/api/2.2/jobs/runs/submit", 35},
    {"/api/2.2/jobs/runs/list", 30},
    {"/api/2.2/jobs/runs/get-output", 20},
    {"/api/2.2/jobs/runs/cancel", 10},
    {"/api/2.2/jobs/", 20},
    {"/api/2.0/workspace/import", 30},
    {"/api/2.0/workspace/list", 50},
    {"/api/2.0/workspace/export", 60},
    {"/api/2.0/workspace/mkdirs", 20},
    {"/api/2.0/workspace/delete", 2},
    {"/api/2.0/workspace/get-status", 80},
    {"/", 50},
};

Api *api_new(Loop *loop, User *user, const Settings *settings, const char *profile, GError **error)
{
    Credentials *credentials = credentials_find(settings, profile, error);
    if (!credentials)
        return NULL;
    if (credentials->warning)
        user_tell(user, TONE_WARNING, "%s", credentials->warning);
    Api *api = g_new(Api, 1);
    *api = (Api){.loop = loop, .user = user, .http = http_new(loop, user), .credentials = credentials};
    api->authorizer = auth_new(api->http, credentials);
    api->paces = g_ptr_array_new_with_free_func((GDestroyNotify)pace_free);
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        g_ptr_array_add(api->paces, pace_new(limits[i].per_second));
    return api;
}

void api_free(Api *api)
{
    auth_free(api->authorizer);
    http_free(api->http);
    credentials_free(api->credentials);
    g_ptr_array_unref(api->paces);
    g_free(api);
}

Pace *api_status_pace(Api *api)
{
    return api->paces->pdata[0];
}

Call *api_start(Api *api, const Request *request)
{
    g_assert(request->url[0] == '/'); // anything else could extend the host's name
    g_autofree char *url = g_strconcat(api->credentials->host, request->url, NULL);
    Request full = *request;
    full.url = url;
    full.authorizer = api->authorizer;
    full.credential_origin = api->credentials->origin;
    for (size_t i = 0; !full.pace; i++)
        if (g_str_has_prefix(request->url, limits[i].path))
            full.pace = api->paces->pdata[i];
    return http_start(api->http, &full);
}

Call *api_start_get(Api *api, const char *path, const char *key, const char *value)
{
    g_autoptr(GString) url = g_string_new(path);
    url_add(url, key, value);
    return api_start(api, &(Request){.url = url->str});
}

cJSON *api_send(Api *api, const Request *request, GError **error)
{
    g_autoptr(Call) call = api_start(api, request);
    return call_json(call, error);
}

cJSON *api_get(Api *api, const char *path, GError **error)
{
    return api_send(api, &(Request){.url = path}, error);
}

bool api_batch(Api *api, const Batch *batch, GError **error)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new_with_free_func((GDestroyNotify)call_free);
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    while (!loop_interrupted(api->loop, error)) {
        g_autoptr(GError) cause = NULL;
        void *item = NULL;
        for (Call *call; calls->len < BATCH_WIDTH && (call = batch->start(batch->data, &item, &cause));) {
            g_ptr_array_add(calls, call);
            g_ptr_array_add(items, item);
        }
        if (cause)
            return fail_with(error, &cause);
        if (calls->len == 0)
            return true;
        loop_turn(api->loop);
        for (guint i = calls->len; i-- > 0;) {
            if (!call_done(calls->pdata[i]))
                continue;
            if (!batch->finish(batch->data, items->pdata[i], calls->pdata[i], error))
                return false;
            g_ptr_array_remove_index(calls, i);
            g_ptr_array_remove_index(items, i);
        }
    }
    return false;
}
