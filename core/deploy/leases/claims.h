// A command that runs steps in a deployed folder holds a claim there: a lease, beside the deploys' locks, that says
// what it has yet to run. Each command and each deploy writes its own file first and then lists the folder, so of any
// two at least one sees the other. This reads other commands' claims, and run/sharing/sharing.h keeps our own.
#pragma once

#include "deploy/leases/lease.h"

// How often someone who waits for a claim looks again.
#define CLAIM_LOOK_EVERY (SECOND / 2)

typedef enum {
    CLAIM_UNPROVEN, // it is too early to say whether its command is still there
    CLAIM_ATTENDED,
    CLAIM_EXPIRED, // its command has fallen silent, and may only be paused or cut off
    CLAIM_LEFT,    // its command has ended; runs of it may still be going
} ClaimState;

typedef struct {
    char *name;    // of the file
    char *command; // the start of that, which is the same for all the files of one command
    char *id;      // of its invocation
    ClaimState state;
    bool is_ancient;
    const cJSON *content; // as docs/reference/formats.md has it; NULL until claims_read(), and if it has gone since
} Claim;

typedef struct {
    Api *api;
    char *folder, *project;
    // As of the latest claims_list():
    GPtrArray *all;       // Claim, without our own
    bool folder_exists;   // so something was deployed there
    bool is_deploying;    // a deploy holds the lock, or wants it
    char *manifest_stamp; // NULL if there is no manifest

    // The rest is private.
    LeaseWatch *watch;
    Call *listing;
    Millis asked;
    GPtrArray *contents; // cJSON
    cJSON *active_runs;
} Claims;

// `root` is the deployed folder. `project` is the local one, and may be NULL.
Claims *claims_new(Api *api, const char *root, const char *project);
void claims_free(Claims *claims);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Claims, claims_free)

// Lets the request of the next claims_list() leave now.
void claims_start_listing(Claims *claims);
// `own` is our lease, or NULL.
bool claims_list(Claims *claims, const Lease *own, GError **error);
// Fetches what the claims say.
bool claims_read(Claims *claims, GError **error);

bool claim_is_unattended(const Claim *claim);
// "invocation ID of USER@HOST"
char *claim_describe(const Claim *claim);
// Deletes it. If its command comes back, it will find that out, and start nothing more.
bool claims_remove(Claims *claims, const Claim *claim, GError **error);
// For an unattended claim: asks the workspace whether a run of its invocation is active, and removes it if none is.
bool claims_remove_if_idle(Claims *claims, const Claim *claim, bool *is_active, GError **error);

// Fails (ERROR_REFUSED) if a command may be at work in the deployed folder `root`.
bool claims_check_none(Api *api, const char *root, const char *project, GError **error);

// The file in the same folder whose presence asks a command to cancel.
char *claim_cancel_path(const Claims *claims, const char *command);

// Names a new command of an invocation, and locks a file of that name in the project until *mark is closed. By that,
// the project's other commands know at once whether it is still there.
char *claim_begin_command(const char *project, const char *id, Fd *mark);
// Once its claim is gone.
void claim_forget_command(const char *project, const char *command);
