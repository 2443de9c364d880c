// Finds what a user means by a name, an id or the URL of a page.
#pragma once

#include "api/api.h"

typedef enum { KIND_CLUSTER, KIND_JOB, KIND_RUN, KIND_PIPELINE, KIND_WAREHOUSE } Kind;

// The object as the API's `get` gives it, with all its pages. ERROR_USAGE if there is none, or if a name matches
// several, which the message then lists.
cJSON *resolve(Api *api, Kind kind, const char *text, GError **error);
// The listed objects that have this name, or failing that, have it in other case.
cJSON *resolve_name(Api *api, Kind kind, const char *name, GError **error);
// An indented line for each object of an array, with its id and name; each line starts with a newline.
char *resolve_describe(Kind kind, const cJSON *objects);
// "job nightly (123)".
char *resolve_label(Kind kind, const cJSON *object);

// What follows one of the space-separated `marks` in a URL, such as "123" after "jobs"; NULL if there is none.
char *url_id_after(const char *url, const char *marks);
// The URL of a page of this workspace, such as "/jobs/123".
char *page_url(const Api *api, const char *format, ...) G_GNUC_PRINTF(2, 3);
