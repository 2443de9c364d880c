// A workspace's REST API: its host, its authentication and its rate limits, under every request.
#pragma once

#include "net/http.h"
#include "settings/credentials.h"

typedef struct {
    Loop *loop;
    User *user;
    Http *http;
    Credentials *credentials;
    Authorizer *authorizer;
    GPtrArray *paces;
    cJSON *identity; // for identity_get()
    Gate *gate;      // for the requests that start an invocation's runs; may be NULL
} Api;

// Finds the credentials, and sends nothing yet. `profile` is the flag, or NULL.
Api *api_new(Loop *loop, User *user, const Settings *settings, const char *profile, GError **error);
// For one more owner, who must also call api_free().
Api *api_ref(Api *api);
void api_free(Api *api);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Api, api_free)

// The request's URL is a path, such as "/api/2.2/jobs/runs/get?run_id=1".
Call *api_start(Api *api, const Request *request);
// Starts a GET with one query parameter.
Call *api_start_get(Api *api, const char *path, const char *key, const char *value);
// Starts a request and waits for its JSON.
cJSON *api_send(Api *api, const Request *request, GError **error);
cJSON *api_get(Api *api, const char *path, GError **error);
// The pace that all requests for the status of running work share.
Pace *api_status_pace(Api *api);

// Many requests, a few at a time. `start` gives the next call, with an item of its choice, or NULL if it has none for
// now; `finish` is given each call that is done, and may make more work for `start`. The first failure ends it all.
typedef struct {
    Call *(*start)(void *data, void **item, GError **error);
    bool (*finish)(void *data, void *item, Call *call, GError **error);
    void *data;
} Batch;
bool api_batch(Api *api, const Batch *batch, GError **error);
