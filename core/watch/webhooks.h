// Takes Databricks job webhooks, and believes nothing in them but which run to look at.
#pragma once

#include "net/listener.h"

typedef struct Webhooks Webhooks;

Webhooks *webhooks_new(Loop *loop, const ListenerOptions *options, GError **error);
void webhooks_free(Webhooks *webhooks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Webhooks, webhooks_free)

const char *webhooks_url(const Webhooks *webhooks);
// The id of the next run to look at, or NULL.
char *webhooks_next(Webhooks *webhooks);
// The id of the job run that a payload is about, or NULL.
char *webhook_run_id(const char *payload, size_t length);
