// Finds what a user means by a name, an id or the URL of a page.
#pragma once

#include "api/api.h"

typedef enum { KIND_CLUSTER, KIND_JOB, KIND_RUN, KIND_PIPELINE, KIND_WAREHOUSE } Kind;

// The object as the API's `get` gives it, with all its pages. ERROR_USAGE if there is none, or if a name matches
// several, which the message then lists.
cJSON *resolve(Api *api, Kind kind, const char *text, GError **error);
// The same in two steps, so that the first request can overlap others. The call is NULL unless the text may be an id.
Call *resolve_start(Api *api, Kind kind, const char *text);
cJSON *resolve_finish(Api *api, Kind kind, Call *started, const char *text, GError **error);
// The listed objects that have this name, or failing that, have it in other case.
cJSON *resolve_name(Api *api, Kind kind, const char *name, GError **error);
// An indented line for each object of an array, with its id and name; each line starts with a newline.
char *resolve_describe(Kind kind, const cJSON *objects);
// "job nightly (123)".
char *resolve_label(Kind kind, const cJSON *object);

// The URL of a page of this workspace, such as "/jobs/123".
char *page_url(const Api *api, const char *format, ...) G_GNUC_PRINTF(2, 3);
