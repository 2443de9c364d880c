#include "api/api.h"

#include "api/auth.h"
#include "base/each.h"
#include "base/error.h"
#include "net/parallel.h"
#include "settings/known_secrets.h"

#define BATCH_WIDTH 20
// A statement's rows may come inline: 25 MiB at most, in which a cell takes four bytes at least.
#define MOST_SQL_VALUES (25 * MEGABYTE / 4)

// The documented limits, which the whole workspace shares. The first row, for polling, that for exports and the last
// two are our own.
static const struct {
    const char *path;
    guint per_second;
} limits[] = {
    {"/api/2.2/jobs/runs/get?", 10},
    {"/api/2.2/jobs/runs/submit", 35},
    {"/api/2.2/jobs/runs/list", 30},
    {"/api/2.2/jobs/runs/get-output", 20},
    {"/api/2.2/jobs/runs/cancel", 10},
    {"/api/2.2/jobs/runs/export", 20},
    {"/api/2.2/jobs/runs/repair", 5},
    {"/api/2.2/jobs/delete", 10},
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
    Api *api = g_rc_box_new(Api);
    *api = (Api){.loop = loop, .user = user, .http = http_new(loop, user), .credentials = credentials};
    api->authorizer = auth_new(api->http, credentials);
    g_autoptr(GPtrArray) secrets = secrets_of_transforms(settings);
    FOR_EACH (const char, secret, secrets)
        http_keep_secret_of_code(api->http, secret);
    api->paces = g_ptr_array_new_with_free_func((GDestroyNotify)pace_free);
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        g_ptr_array_add(api->paces, pace_new(limits[i].per_second));
    return api;
}

static void api_clear(void *self)
{
    Api *api = self;
    auth_free(api->authorizer);
    http_free(api->http);
    credentials_free(api->credentials);
    g_ptr_array_unref(api->paces);
    cJSON_Delete(api->identity);
}

Api *api_ref(Api *api)
{
    return g_rc_box_acquire(api);
}

void api_free(Api *api)
{
    g_rc_box_release_full(api, api_clear);
}

Pace *api_status_pace(Api *api)
{
    return api->paces->pdata[0];
}

// The last row matches every path.
static Pace *pace_of(const Api *api, const char *path)
{
    size_t row = 0;
    while (!g_str_has_prefix(path, limits[row].path))
        row++;
    return api->paces->pdata[row];
}

Call *api_start(Api *api, const Request *request)
{
    g_assert(request->url[0] == '/'); // anything else could extend the host's name
    g_autofree char *url = g_strconcat(api->credentials->host, request->url, NULL);
    Request full = *request;
    full.url = url;
    full.authorizer = api->authorizer;
    full.credential_origin = api->credentials->origin;
    if (g_str_has_prefix(request->url, "/api/2.0/sql/statements"))
        full.most_values = MOST_SQL_VALUES;
    if (!full.pace)
        full.pace = pace_of(api, request->url);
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

typedef struct {
    Call *call;
    void *item;
} BatchCall;

static void batch_call_free(BatchCall *started)
{
    call_free(started->call);
    g_free(started);
}

static bool start_batch_call(void *self, void **next, GError **error)
{
    const Batch *batch = self;
    g_autoptr(GError) cause = NULL;
    BatchCall started = {0};
    started.call = batch->start(batch->data, &started.item, &cause);
    if (cause)
        return fail_with(error, &cause);
    if (started.call)
        *next = g_memdup2(&started, sizeof started);
    return true;
}

static bool advance_batch_call(void *self, void *item, bool *done, GError **error)
{
    const Batch *batch = self;
    const BatchCall *started = item;
    *done = call_done(started->call);
    if (!*done)
        return true;
    return batch->finish(batch->data, started->item, started->call, error);
}

bool api_batch(Api *api, const Batch *batch, GError **error)
{
    g_autoptr(GPtrArray) active = g_ptr_array_new_with_free_func((GDestroyNotify)batch_call_free);
    ParallelWork work = {BATCH_WIDTH, start_batch_call, advance_batch_call, .data = (void *)batch};
    return parallel_run(api->loop, &work, active, error);
}
