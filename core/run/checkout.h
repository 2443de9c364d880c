// A declared job with the files of the checkout that it runs from: the stages of a run that are particular to one.
#pragma once

#include "deploy/deploy.h"
#include "run/execution.h"

typedef struct {
    DeclaredJob *job;
    Assembly *assembly; // the files to sync
    Sources *sources;   // the same, to plan from
    cJSON *deployed;    // as declared_job_deployed() gives it
} Checkout;

// Resolves the job that the options name, and applies their overrides. `api` is NULL for planning without a workspace.
Checkout *checkout_open(const Context *context, const RunOptions *options, Api *api, GError **error);
void checkout_free(Checkout *checkout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkout, checkout_free)

// Tells the plan of a production target's schedule.
void checkout_remark(const Checkout *checkout, Plan *plan);

// Without `api`, as on the local engine, the next three do nothing: the job runs from its files as they are.
// Refuses the wrong git branch, and a run beside the deployed job's. For a production target, a terminal is asked.
bool checkout_check(const Checkout *checkout, Api *api, const RunOptions *options, GError **error);
// Builds the job's artifacts, unless it is a dry run, and compares the files with our folder. *deploy stays NULL if
// there are none.
bool checkout_prepare_deploy(Checkout *checkout, Api *api, const RunOptions *options, Deploy **deploy, GError **error);
// After that deploy: uploads the libraries, and lets the job's `run_as` read it all.
bool checkout_finish_deploy(const Checkout *checkout, Api *api, GError **error);
