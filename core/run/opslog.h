// ops.log: one line for each thing that was done to an environment.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Appends "TIME | role | ACTION | env | summary | ok" to the project's log. A NULL role is taken from the environment.
bool opslog_append(const char *project, const char *role, const char *action, const char *env, const char *summary,
                   bool ok, GError **error);
