// One run in a workspace: sending or finding it, following it, and ending it when told to.
#pragma once

#include "engine/engine.h"

// Sends `body` to runs/submit, unless that is NULL. `sources` may be NULL, and are borrowed.
Run *remote_run_new(Api *api, const Submission *submission, Sending sending, const cJSON *body, const Sources *sources);
void remote_run_free(Run *run);
// As Engine.poll_run describes.
void remote_run_poll(Run *run);
