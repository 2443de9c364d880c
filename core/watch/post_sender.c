// Delivery to a URL.
#include "base/error.h"
#include "base/text.h"
#include "net/http.h"
#include "settings/host.h"
#include "watch/sender.h"

#include <string.h>

typedef struct {
    Sender sender;
    Loop *loop;
    Http *http; // its own, which knows nothing of the workspace
    const char *url;
    Millis timeout, began;
    Call *call;
} PostSender;

static void start(Sender *sender, const char *event)
{
    PostSender *post = (PostSender *)sender;
    g_autoptr(GBytes) body = g_bytes_new(event, strlen(event));
    post->began = clock_now();
    post->call = http_start(post->http, &(Request){
                                            .method = "POST",
                                            .url = post->url,
                                            .headers = (const char *[]){"Content-Type: application/json", NULL},
                                            .body = body,
                                            .raw = true,
                                            .resend_safe = true,
                                            .retry = RETRY_NEVER, // the watcher decides when to try again
                                            .slow = post->timeout,
                                        });
}

static bool finished(Sender *sender, GError **error)
{
    PostSender *post = (PostSender *)sender;
    if (call_done(post->call))
        call_wait(post->call, error);
    else if (loop_due(post->loop, post->began + post->timeout))
        g_set_error_literal(error, ERROR_DOMAIN, ERROR_UNREACHABLE, "no answer in time (see --timeout)");
    else
        return false;
    g_clear_pointer(&post->call, call_free);
    return true;
}

static void post_free(Sender *sender)
{
    PostSender *post = (PostSender *)sender;
    call_free(post->call);
    http_free(post->http);
    g_free(post);
}

static bool check_url(const char *url, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    if (!host || !*host || !text_in(g_uri_get_scheme(uri), "http https"))
        return fail(error, ERROR_USAGE, "--post takes a URL that starts with https://");
    g_autofree char *origin = g_uri_join(G_URI_FLAGS_NONE, g_uri_get_scheme(uri), NULL, host, -1, "", NULL, NULL);
    g_autofree char *allowed = host_parse(origin, NULL, NULL);
    if (allowed)
        return true;
    return fail(error, ERROR_USAGE, "--post cannot use %s: it takes https://, or http:// for loopback only", origin);
}

Sender *post_sender_new(Loop *loop, User *user, const char *url, Millis timeout, GError **error)
{
    if (!check_url(url, error))
        return NULL;
    PostSender *post = g_new(PostSender, 1);
    *post = (PostSender){{start, finished, post_free}, loop, http_new(loop, user), url, timeout};
    // A webhook's URL is often its password. Messages leave out the query anyway.
    g_autofree char *shown = g_strndup(url, strcspn(url, "?"));
    http_keep_secret(post->http, shown);
    return &post->sender;
}
