// How a run shares a deployed folder with the commands of other machines: it claims its steps there, and keeps its
// invocation on record. In a folder that nothing was deployed to, or that we may not read, none of this does anything.
#pragma once

#include "deploy/deploy.h"
#include "run/execution.h"

typedef struct Sharing Sharing;

// The functions are listed in the order of their use. All but the first take NULL, for a run without such a folder.

// Starts looking at the folder `root`. That must come before its notebooks are read. It borrows the execution.
Sharing *sharing_new(Execution *execution, const char *root, const RunOptions *options);
// Brings the history up to date with what has run elsewhere, and with the invocation `id`, which may be NULL.
bool sharing_fetch_records(Sharing *sharing, const char *id, GError **error);
// For a resume: makes sure that no command elsewhere is running that invocation, and keeps one from doing so.
bool sharing_take_over(Sharing *sharing, const char *id, GError **error);

typedef struct {
    bool plan_is_outdated; // a deploy has changed the folder since it was read, and nothing was claimed
    bool has_left_runs;    // of the same steps, by a command that has ended; the active runs will tell the rest
} ClaimNews;
// Claims the invocation's steps, unless another command has one (ERROR_DUPLICATE). It waits for a deploy to end.
bool sharing_claim(Sharing *sharing, const Sources *sources, bool will_deploy, ClaimNews *news, GError **error);
// From now on the journal goes on record, and a run starts only while the claim holds.
void sharing_start_record(Sharing *sharing, bool is_resumed);
// Lets a deploy know whose it is.
void sharing_describe_deployer(Sharing *sharing, Deployer *deployer);
bool sharing_cancel_was_requested(const Sharing *sharing);
typedef struct {
    bool is_new_without_plan; // it is no resume, and has ended before sharing_start_record()
    bool was_stopped;         // by a signal or by `cancel`
} SharingEnd;
// After the journal's last line. This neither fails nor takes long.
void sharing_finish(Sharing *sharing, SharingEnd end);
void sharing_free(Sharing *sharing);
