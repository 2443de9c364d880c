// Carries one event at a time to a command or a URL, without blocking.
#pragma once

#include "base/user.h"
#include "net/loop.h"

typedef struct Sender Sender;
struct Sender {
    void (*start)(Sender *sender, const char *event);
    // Whether that attempt is over; if it failed, with *error set. If not, the loop's next turn ends in good time.
    bool (*finished)(Sender *sender, GError **error);
    // Abandons an attempt that is under way.
    void (*free)(Sender *sender);
};

// Runs a shell command with the event on its standard input. It borrows its arguments.
Sender *exec_sender_new(Loop *loop, const char *command, char **environment, Millis timeout);
// Posts the event, with no credential but one that is in the URL.
Sender *post_sender_new(Loop *loop, User *user, const char *url, Millis timeout, GError **error);
