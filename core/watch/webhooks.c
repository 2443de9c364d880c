#include "watch/webhooks.h"

#include "base/json.h"
#include "net/reply.h"

// Past this many runs the sender is told to wait, and polling finds them anyway.
#define MOST_WAITING 1000

struct Webhooks {
    Listener *listener;
    GQueue waiting; // run ids (char *)
};

char *webhook_run_id(const char *payload, size_t length)
{
    g_autoptr(cJSON) json = json_parse(payload, length);
    // The webhook of a task has the task's own run in run_id.
    const char *id = json_text_or(json, "run.parent_run_id", json_text_or(json, "run.run_id", ""));
    gint64 number;
    return g_ascii_string_to_signed(id, 10, 1, G_MAXINT64, &number, NULL) ? g_strdup_printf("%" G_GINT64_FORMAT, number)
                                                                          : NULL;
}

static unsigned receive(const GString *body, void *self)
{
    Webhooks *webhooks = self;
    g_autofree char *id = webhook_run_id(body->str, body->len);
    if (!id)
        return HTTP_BAD_REQUEST;
    if (webhooks->waiting.length >= MOST_WAITING)
        return HTTP_UNAVAILABLE;
    if (!g_queue_find_custom(&webhooks->waiting, id, (GCompareFunc)g_strcmp0))
        g_queue_push_tail(&webhooks->waiting, g_steal_pointer(&id));
    return HTTP_OK;
}

Webhooks *webhooks_new(Loop *loop, const ListenerOptions *options, GError **error)
{
    g_autofree Webhooks *webhooks = g_new0(Webhooks, 1);
    webhooks->listener = listener_new(loop, options, receive, webhooks, error);
    return webhooks->listener ? g_steal_pointer(&webhooks) : NULL;
}

void webhooks_free(Webhooks *webhooks)
{
    listener_free(webhooks->listener);
    g_queue_clear_full(&webhooks->waiting, g_free);
    g_free(webhooks);
}

const char *webhooks_url(const Webhooks *webhooks)
{
    return listener_url(webhooks->listener);
}

char *webhooks_next(Webhooks *webhooks)
{
    return g_queue_pop_head(&webhooks->waiting);
}
