// One run in a workspace: sending or finding it, following it, and reading how its tasks ended.
#pragma once

#include "api/api.h"
#include "history/task.h"

typedef struct RemoteRun RemoteRun;

// Sends `body`, unless that is NULL. `under_way` says that another run of this command has started.
RemoteRun *remote_run_new(Api *api, Run *run, const cJSON *body, bool under_way);
void remote_run_free(RemoteRun *remote);
// As Engine.advance describes.
void remote_run_advance(RemoteRun *remote);
