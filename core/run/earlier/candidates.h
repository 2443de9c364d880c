// Which invocation is meant when the user gives no id.
#pragma once

#include "history/history.h"

// What is known of the invocation that is to be resumed. NULL means any.
typedef struct {
    const char *env;
    const char *selection;    // its digest
    const cJSON *parameters;  // some that it had
    const char *configured;   // as in Invocation
    const GPtrArray *secrets; // char *: to hide where candidates are shown
} ResumeQuery;

// With a selection, the latest invocation that fits; without, the only unfinished one. It is ERROR_USAGE, showing the
// candidates, if that has succeeded or if several could be meant.
char *candidates_find_unfinished(const History *history, const ResumeQuery *query, GError **error);

// A line for each invocation (Invocation), with the `command` for it, what it ran and its parameters.
char *candidates_describe(const GPtrArray *invocations, const char *command, const GPtrArray *secrets);
