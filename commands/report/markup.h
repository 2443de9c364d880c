// The reports that are written in XML or HTML, and what they share.
#pragma once

#include "base/user.h"
#include "history/invocation.h"

// Of a result or an error, in bytes.
#define LONGEST_REPORTED_TEXT 20000

char *junit_report(const Invocation *invocation);
char *html_report(const Invocation *invocation);
void github_report(User *user, const Invocation *invocation);

// Appends the format, with each "%s" (the only conversion) made text for XML or HTML. NULL is empty.
void markup_append(GString *markup, const char *format, ...) G_GNUC_PRINTF(2, 3);
// An attempt's error, trace, hint, last output and failing cell, as one text.
char *attempt_failure_text(const Attempt *attempt);
// An attempt's URL, if it is one that is safe to link to.
const char *attempt_link(const Attempt *attempt);
// "dev: bronze".
char *invocation_title(const Invocation *invocation);
