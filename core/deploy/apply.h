// Carries out a comparison's actions, in an order that the next deploy can take up at any point.
#pragma once

#include "deploy/compare.h"
#include "deploy/leases/lock.h"

// The comparison must have been made under the lock. `id` names this deploy. Conflicts are saved, and then replaced.
bool apply_actions(Comparison *comparison, Lock *lock, const char *id, GError **error);
// Whether what is there is saved before it is replaced, and where to.
bool needs_copy(const DeployEntry *entry);
char *copy_path(const Comparison *comparison, const DeployEntry *entry, const char *id);
