// Finds what a user means by a name, an id or the URL of a page.
#pragma once

#include "api/kinds.h"

// The object as the API's `get` gives it, with all its pages. ERROR_USAGE if there is none, or if a name matches
// several, which the message then lists.
cJSON *resolve(Api *api, Kind kind, const char *text, GError **error);
// The same in two steps, so that the first request can overlap others. The call is NULL unless the text may be an id.
Call *resolve_start(Api *api, Kind kind, const char *text);
cJSON *resolve_finish(Api *api, Kind kind, Call *started, const char *text, GError **error);
// The listed objects that have this name, or failing that, have it in other case.
cJSON *resolve_name(Api *api, Kind kind, const char *name, GError **error);
