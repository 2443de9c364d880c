// What a deploy would change in the workspace, line by line.
#pragma once

#include "api/api.h"

// [{name, change, conflict, diff}], by name. `change` is "added", "changed" or "removed"; `conflict` is "edited" or
// "foreign", if there is one; `diff` is a unified diff from the workspace to the sources.
cJSON *differences_find(Api *api, const Settings *settings, GError **error);
