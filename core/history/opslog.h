// ops.log: one line for each thing that was done to an environment.
#pragma once

#include "base/user.h"
#include "settings/settings.h"

// Appends "TIME | role | ACTION | env | summary | ok" to the project's log, if there is a project. A NULL role is taken
// from the environment. Failing is a warning and no more, since an error would invite doing the work again.
void opslog_append(const Settings *settings, User *user, const char *role, const char *action, const char *summary,
                   bool ok);
