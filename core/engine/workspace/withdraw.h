// After a failure in a shared run, the server goes on with every task that does not depend on it. This cancels the
// tasks that are still waiting, and lets those finish that have begun.
#pragma once

#include "api/api.h"

typedef struct Withdrawal Withdrawal;

Withdrawal *withdrawal_new(Api *api);
void withdrawal_free(Withdrawal *withdrawal);
// To be called with each new status: the latest attempt (cJSON) of each task, by its key. It does not block.
void withdrawal_advance(Withdrawal *withdrawal, GHashTable *tasks);
// Whether the task was still waiting at the failure. False for a NULL withdrawal.
bool withdrawal_covers(const Withdrawal *withdrawal, const char *key);
