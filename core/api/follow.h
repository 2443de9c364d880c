// The one follower: it polls work that is under way, within a budget, and cancels it when told to.
#pragma once

#include "api/api.h"

// How much wall time is spent on winding up after an interruption. CI runners kill soon after.
#define INTERRUPTION_GRACE (5 * SECOND)
// How long to wait for a cancellation to be confirmed, as clock_now() counts it.
#define CANCEL_GRACE clock_from_wall(INTERRUPTION_GRACE)

typedef struct {
    const char *status_path;
    const char *cancel_path;  // NULL: it is never cancelled
    const cJSON *cancel_body; // may be NULL
    bool (*ended)(const cJSON *status);
    Millis age;               // how long it has been going already
    Millis expected_duration; // how long it usually takes, or 0
    bool brief;               // it may well end within a second, as a SQL statement does
} Work;

typedef struct Follower Follower;

// Copies the description.
Follower *follower_new(Api *api, const Work *work);
void follower_free(Follower *follower);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Follower, follower_free)

// Does what is due, without blocking. Sets *status if a new one has arrived, else to NULL; it stays valid until the
// next one. Fails with ERROR_UNKNOWN when contact is lost.
bool follower_advance(Follower *follower, const cJSON **status, GError **error);
// Polls as soon as possible.
void follower_hurry(Follower *follower);
void follower_cancel(Follower *follower);
// Whether the request to cancel has been answered: accepted, or refused for good. The work may still be ending.
bool follower_cancel_answered(const Follower *follower);
// Whether the workspace answered the latest poll by saying that the work does not exist.
bool follower_work_is_gone(const Follower *follower);
// Whether the server has turned that request away with "too many requests", and it is waiting to be sent again.
bool follower_cancel_is_throttled(const Follower *follower);

// Blocks until the work has ended, and returns its last status. `changed`, if given, sees every status. On an
// interruption (ERROR_INTERRUPTED) or after `timeout` (ERROR_FAILED; 0 for none) it cancels the work, and the error
// says whether that was confirmed; `what`, such as "run 12 (URL)", names the work there.
cJSON *follow(Api *api, const Work *work, const char *what, Millis timeout, void (*changed)(const cJSON *, void *),
              void *data, GError **error);
