// A small HTTP server inside the loop, which takes POSTs behind Basic authentication.
#pragma once

#include "net/loop.h"

typedef struct {
    const char *address; // "[HOST:]PORT"; by default the host is 127.0.0.1, and port 0 is any free one
    const char *user, *password;
} ListenerOptions;

// Given the body of an authenticated POST, it returns the HTTP status. It must not turn the loop.
typedef unsigned (*Receiver)(const GString *body, void *data);

typedef struct Listener Listener;

Listener *listener_new(Loop *loop, const ListenerOptions *options, Receiver receiver, void *data, GError **error);
void listener_free(Listener *listener);
// Such as "http://127.0.0.1:8080".
const char *listener_url(const Listener *listener);
