// The document that --json prints for an invocation.
#pragma once

#include "history/invocation.h"

// `head` has all of it but `notebooks`. Those are printed one at a time, so that thousands that each need thousands
// take no more memory than one.
void print_invocation_document(const cJSON *head, const Invocation *invocation);
