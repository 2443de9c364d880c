// Cancels single tasks of a shared run: those that are still waiting after a failure, since the server would go on with
// all that does not depend on it, and those that the server lets run past their timeout. Nothing here blocks.
#pragma once

#include "api/api.h"

typedef struct Withdrawal Withdrawal;

Withdrawal *withdrawal_new(Api *api);
void withdrawal_free(Withdrawal *withdrawal);
// To be called with each new status after a failure: the latest attempt (cJSON) of each task, by its key. The tasks
// that have begun may finish.
void withdrawal_advance(Withdrawal *withdrawal, GHashTable *tasks);
// Whether the task was still waiting at the failure.
bool withdrawal_covers(const Withdrawal *withdrawal, const char *key);

// To be called with each new status of a task that has a timeout.
void withdrawal_watch_time(Withdrawal *withdrawal, const cJSON *task, Millis timeout);
// Whether that has cancelled this attempt of the task.
bool withdrawal_found_overdue(const Withdrawal *withdrawal, const cJSON *task);
