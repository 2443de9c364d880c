// Carries out a survey's actions, in an order that the next deploy can take up at any point.
#pragma once

#include "deploy/lock.h"
#include "deploy/survey.h"

// The survey must have been taken under the lock. `id` names this deploy. Conflicts are saved, and then replaced.
bool apply_actions(Survey *survey, Lock *lock, const char *id, GError **error);
// Whether what is there is saved before it is replaced, and where to.
bool needs_copy(const Entry *entry);
char *copy_path(const Survey *survey, const Entry *entry, const char *id);
