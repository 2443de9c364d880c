// What all kinds of report say of an attempt or an invocation.
#pragma once

#include "history/invocation.h"

// Of a result or an error, in bytes.
#define LONGEST_REPORTED_TEXT 20000

// "SUCCESS", "TIMED OUT", ...
const char *status_label(Status status);
// The first line of an attempt's error, or NULL.
char *attempt_headline(const Attempt *attempt);
// Its error, shortened; NULL if there is none, or if the trace repeats it.
char *attempt_error_beside_trace(const Attempt *attempt);
// Its trace, shortened, or NULL.
char *attempt_trace(const Attempt *attempt);
// Its error and its trace, shortened; "" if there is neither.
char *attempt_error_text(const Attempt *attempt);
// An attempt's error, trace, hint, last output and failing cell, as one text.
char *attempt_failure_text(const Attempt *attempt);
// An attempt's URL, if it is one that is safe to link to.
const char *attempt_link(const Attempt *attempt);
// "dev: bronze".
char *invocation_title(const Invocation *invocation);
// "etl-shared (0102-030405-abcd1234)", "serverless", or NULL.
char *compute_label(const Invocation *invocation);
