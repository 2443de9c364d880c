// The reports that are written in XML or HTML, and what they share.
#pragma once

#include "base/user.h"
#include "history/invocation.h"

char *junit_report(const Invocation *invocation);
char *html_report(const Invocation *invocation);
void github_report(User *user, const Invocation *invocation);

// Appends the format, with each "%s" (the only conversion) made text for XML or HTML. NULL is empty.
void markup_append(GString *markup, const char *format, ...) G_GNUC_PRINTF(2, 3);
