// One run in a workspace: following it once it has been sent or found, and ending it when told to.
#pragma once

#include "engine/workspace/sender.h"

// `job`, `sending` and `body` are as for run_sender_new(). `sources` may be NULL, and are borrowed.
Run *remote_run_new(Api *api, SavedJob *job, const Submission *submission, Sending sending, cJSON *body,
                    const Sources *sources);
void remote_run_free(Run *run);
// As Engine.poll_run describes.
void remote_run_poll(Run *run);
