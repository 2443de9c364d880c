// The document that --json prints for an invocation.
#pragma once

#include "history/invocation.h"

// `head` has all of it but `notebooks`. Those are printed one at a time, so that thousands that each need thousands
// take no more memory than one.
void print_invocation_document(const cJSON *head, const Invocation *invocation);

// A JSON array of such documents, each of which is printed as it comes. It starts as {0}.
typedef struct {
    bool has_begun;
} DocumentList;

void document_list_print(DocumentList *list, const cJSON *head, const Invocation *invocation);
// Closes the array, or prints an empty one.
void document_list_end(const DocumentList *list);
