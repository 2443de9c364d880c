// Declarative pipelines: their updates and their events.
#pragma once

#include "api/pager.h"

// Newest first. `filter`, such as "level='ERROR'", may be NULL.
Pager *pipeline_events(Api *api, const char *pipeline_id, const char *filter);
char *pipeline_updates_path(const char *pipeline_id, int page_size);
Pager *pipeline_updates(Api *api, const char *pipeline_id);
// Cancels the active update, if there is one, without waiting for it to end.
bool pipeline_stop(Api *api, const char *pipeline_id, GError **error);
// Keeps *pipeline current until nothing runs in it.
bool pipeline_wait_idle(Api *api, cJSON **pipeline, Millis timeout, GError **error);

// The reply, with `update_id`. `options` is the request's body.
cJSON *update_start(Api *api, const char *pipeline_id, const cJSON *options, GError **error);
// These two give the update itself, without the reply's wrapping. An interruption or the timeout cancels it.
cJSON *update_get(Api *api, const char *pipeline_id, const char *update_id, GError **error);
cJSON *update_wait(Api *api, const char *pipeline_id, const char *update_id, Millis timeout, GError **error);
bool update_has_ended(const cJSON *update);
// How it ended, with the messages and exceptions of its events of level ERROR.
char *update_explain(Api *api, const char *pipeline_id, const cJSON *update);
char *update_url(const Api *api, const char *pipeline_id, const char *update_id);
