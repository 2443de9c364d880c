// An invocation in words, and as the document that --json prints.
#pragma once

#include "history/invocation.h"

// What the user calls one of its steps: "notebook" or, in a declared job, "task".
const char *invocation_step_noun(const Invocation *invocation);
// For ops.log: "bronze: 3 notebooks (1 ok, 1 fail)".
char *invocation_summary(const Invocation *invocation);

// Its parameters as an object, without passwords and without any of `secrets` (char *).
cJSON *invocation_shown_parameters(const Invocation *invocation, const GPtrArray *secrets);
// The same on one line: "day=1 db_password=[redacted]".
char *invocation_parameters_line(const Invocation *invocation, const GPtrArray *secrets);

// The whole document.
cJSON *invocation_describe(const Invocation *invocation);
// Its parts, for writing a large one piece by piece: all but `notebooks`, and one element of those.
cJSON *invocation_describe_head(const Invocation *invocation);
cJSON *attempt_describe(const Attempt *attempt);
