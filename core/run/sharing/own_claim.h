// This command's claim in a deployed folder; see deploy/leases/claims.h. While it has one, no run is started unless it
// holds.
#pragma once

#include "deploy/leases/claims.h"
#include "project/sources.h"
#include "run/execution.h"

typedef struct {
    Lease *lease;
    // What it says, beside the invocation's state. These take effect with the next write.
    const Sources *sources; // NULL until there is a plan
    bool is_running;        // it has got past the other claims
    bool awaits_deploy;     // so the steps that it has yet to start use nothing that is there now

    bool cancel_was_requested; // from another machine; the loop has been interrupted
    GError *loss;              // someone has taken us for gone, and so nothing more may start

    // The rest is private.
    const Execution *execution;
    Claims *claims;
    char *id, *command;
    Fd mark;
    bool has_ended;
    char *lapsed_name; // of our file before a lapse, until we know that nobody has removed it
    Call *lapse_check, *cancel_check;
    Millis restart_at, cancel_checked_at;
} OwnClaim;

// Nothing is written until lease_take(). It borrows the arguments.
OwnClaim *own_claim_new(const Execution *execution, Claims *claims, const char *id);
void own_claim_free(OwnClaim *claim);
// To be called in each turn of the loop. It looks for a request to cancel, and recovers from a lapse of the lease.
void own_claim_advance(OwnClaim *claim);
bool own_claim_holds(OwnClaim *claim);
// Whether another claim has a step that the invocation has yet to run, with the same parameters; NULL if none.
const Step *own_claim_find_shared_step(const OwnClaim *claim, const Claim *other);
// Removes it, unless it `must_stay` or has to stand for runs that may still be going.
void own_claim_end(OwnClaim *claim, bool must_stay);
