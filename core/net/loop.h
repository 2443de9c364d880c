// The one event loop: it sleeps until a transfer, a descriptor, a deadline or an interruption needs attention.
// Work is written as state that is advanced, then loop_turn(), over and over.
#pragma once

#include "base/clock.h"

#include <curl/curl.h>

typedef struct Loop Loop;

Loop *loop_new(void);
void loop_free(Loop *loop);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Loop, loop_free)

// Sleeps once, for a second at most, and moves the transfers along.
void loop_turn(Loop *loop);
// The next turn ends by `when`, and as soon as `fd` can be read. Both hold for that turn alone.
void loop_wake_at(Loop *loop, Millis when);
void loop_wake_on(Loop *loop, int fd);
// Whether `when` has come; if not, the next turn ends by then.
bool loop_due(Loop *loop, Millis when);
// Turns for that long; false if interrupted.
bool loop_sleep(Loop *loop, Millis duration, GError **error);

// A pump is called before and after each sleep. It must not turn the loop, and so must not wait for anything.
typedef void (*Pump)(void *data);
void loop_add_pump(Loop *loop, Pump pump, void *data);
void loop_remove_pump(Loop *loop, void *data);
CURLM *loop_multi(Loop *loop);

// Safe in a signal handler and from another thread.
void loop_interrupt(Loop *loop);
// True, with ERROR_INTERRUPTED, from an interruption until it is acknowledged. Every blocking call checks this.
bool loop_interrupted(const Loop *loop, GError **error);
// Lets blocking calls work again, for cleaning up, until the next interruption.
void loop_acknowledge(Loop *loop);
