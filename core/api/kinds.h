// The kinds of object that users name: where the API has them, and how messages call them.
#pragma once

#include "api/pager.h"

typedef enum { KIND_CLUSTER, KIND_JOB, KIND_RUN, KIND_PIPELINE, KIND_WAREHOUSE } Kind;

typedef struct {
    const char *noun;
    const char *id, *name;    // members of the object
    const char *marks;        // what comes before the id in a page's URL
    const char *get;          // the id is appended
    const char *list, *array; // NULL if it cannot be found by name
    bool numeric;             // its ids
} KindFacts;
extern const KindFacts kinds[];

// `name`, or NULL, lets the server leave out others. It does so for jobs alone, ignoring case.
Pager *kind_list(Api *api, Kind kind, const char *name);
cJSON *kind_list_all(Api *api, Kind kind, GError **error);
// The API's path for one object.
char *kind_path(Kind kind, const char *id);

// "nightly (123)".
char *kind_title(Kind kind, const cJSON *object);
// "job nightly (123)".
char *kind_label(Kind kind, const cJSON *object);
// An indented line for each object of an array, with its title; each line starts with a newline.
char *kind_describe(Kind kind, const cJSON *objects);

// The URL of a page of this workspace, such as "/jobs/123".
char *page_url(const Api *api, const char *format, ...) G_GNUC_PRINTF(2, 3);
