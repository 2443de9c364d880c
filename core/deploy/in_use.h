// A deploy does not change what a live invocation has yet to use. Each of those says in its claim what that is.
#pragma once

#include "deploy/compare.h"
#include "deploy/leases/claims.h"

// Sets *user to words for an invocation that is in the way of the comparison's actions, or to NULL. The invocation
// `own_id`, which may be NULL, never is.
bool in_use_find(Claims *claims, const Comparison *comparison, const char *own_id, char **user, GError **error);
// Waits until none is in the way, and fails if one still is at `deadline`.
bool in_use_wait(Claims *claims, const Comparison *comparison, const char *own_id, Millis deadline, GError **error);
