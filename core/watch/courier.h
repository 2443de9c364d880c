// Carries one event at a time to a command or a URL, without blocking.
#pragma once

#include "base/user.h"
#include "net/loop.h"

typedef struct Courier Courier;
struct Courier {
    void (*start)(Courier *courier, const char *event);
    // Whether that attempt is over; if it failed, with *error set. If not, the loop's next turn ends in good time.
    bool (*finished)(Courier *courier, GError **error);
    // Abandons an attempt that is under way.
    void (*free)(Courier *courier);
};

// Runs a shell command with the event on its standard input. It borrows its arguments.
Courier *exec_courier_new(Loop *loop, const char *command, char **environment, Millis timeout);
// Posts the event, with no credential but one that is in the URL.
Courier *post_courier_new(Loop *loop, User *user, const char *url, Millis timeout, GError **error);
