// Makes the workspace folder match the local sources, without losing anything that someone did there.
#pragma once

#include "deploy/destination.h"
#include "deploy/leases/lease.h"
#include "project/assemble.h"
#include "project/sources.h"

typedef struct Deploy Deploy;

// Compares the sources with the workspace, and writes nothing. Without `force`, conflicts are ERROR_REFUSED.
// `listed` may be NULL. Else it is the folder as it has just been listed, which saves doing so again.
Deploy *deploy_prepare(Api *api, const Settings *settings, const Sources *listed, bool force, GError **error);
// The same for other files. It takes the assembly.
Deploy *deploy_prepare_assembly(Api *api, Assembly *assembly, const Destination *destination, bool force,
                                GError **error);
void deploy_free(Deploy *deploy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Deploy, deploy_free)

// The folder as it will be afterwards. What the deploy does not provide is read through `workspace`, which is borrowed.
// The deploy must outlive the result.
Sources *deploy_sources(Deploy *deploy, Sources *workspace);
// Whether the local sources have something of that name.
bool deploy_has_source(const Deploy *deploy, const char *name);
// Who deploys. Any member may be NULL.
typedef struct {
    const char *project;    // the local folder
    const char *invocation; // the id of the one that the deploy belongs to, which it never waits for
    // That one's claim. It has to say what the steps use before the lock is released, and must not while we wait.
    Lease *lease;
    bool *awaits_deploy;
} Deployer;
// Takes the lock, waits for the invocations that have yet to use what would change, and writes. Callers log the
// outcome.
bool deploy_apply(Deploy *deploy, const Deployer *deployer, GError **error);
// "notebooks: 3 uploaded, 1 removed, 40 unchanged": so far, or before deploy_apply() as planned.
char *deploy_summary(const Deploy *deploy);
// {workspace_path, uploaded: [name], removed: [name], saved: [path], left: [name], unchanged: count}, likewise.
// `left` has those that lost their source but were edited, and so stay.
cJSON *deploy_describe(const Deploy *deploy);
// Where the folder's content is from, as in origin.h: after deploy_apply(), the sources. It may be NULL.
const cJSON *deploy_origin(const Deploy *deploy);
