// Follows the submissions that are under way: reports their progress, ends those that are over their time, and on a
// signal cancels them all.
#pragma once

#include "run/dispatch/tracker.h"

typedef struct Following Following;

// For whoever starts submissions. Either function may add more.
typedef struct {
    // An attempt is no longer submitted. Its result or error may still be on the way.
    void (*ended)(void *data, const Attempt *attempt);
    // An attempt has its output too. Returns false if that is not the last word on its step, since another follows.
    bool (*completed)(void *data, const Attempt *attempt);
    void *data;
    bool stops_at_failure; // as in Run
} Starter;

// It begins with the invocation's open submissions. `starter` is NULL if nothing is to be started; then no timeout is
// enforced either.
Following *following_new(Execution *execution, const Starter *starter);
void following_free(Following *following);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Following, following_free)

void following_add(Following *following, Submission *submission, Sending sending);
// Does what is due, without blocking.
void following_advance(Following *following);
// Acknowledges the loop's interruptions. The first cancels every run, and the second ends the wait for confirmation.
void following_heed_signals(Following *following);
guint following_count(const Following *following);
// Whether every run is known to exist, and none is being stopped or has output on the way.
bool following_can_be_left(const Following *following);

// These deal with the invocation's open submissions, and send nothing. An interruption ends all but the last.

// Asks about each of them once, without events.
bool runs_look_up(Execution *execution, GError **error);
// Follows them to their end, after cancelling them if `cancel`.
bool runs_follow(Execution *execution, bool cancel, GError **error);
// Has them cancelled, without waiting for their end.
bool runs_send_cancels(Execution *execution, GError **error);
// Cancels them because of a signal, as following_heed_signals() would have.
void runs_cancel_on_signal(Execution *execution);
