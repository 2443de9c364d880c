// Gets a submission its run: sends it as a one-time run, a run of our saved job or a repair, and looks for the run
// whenever no reply can say whether it has started.
#pragma once

#include "engine/engine.h"
#include "engine/workspace/saved_job.h"

typedef struct RunSender RunSender;

// `body` is that of runs/submit for a one-time run, and else the job's settings. It is taken, and is NULL with
// SEND_NEVER. The rest is borrowed.
RunSender *run_sender_new(Api *api, SavedJob *job, Run *run, Sending sending, cJSON *body);
// Gives up the job's lock too.
void run_sender_free(RunSender *sender);
// To be repeated until the run has an id or is finished. Setting up the saved job takes a few requests, and these are
// waited for, but nothing else is.
void run_sender_advance(RunSender *sender);
