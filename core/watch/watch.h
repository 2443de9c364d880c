// The watcher: it polls a source, looks at the runs that webhooks name, and sends each event on its way.
#pragma once

#include "watch/sender.h"
#include "watch/source.h"
#include "watch/state.h"
#include "watch/webhooks.h"

typedef enum {
    WATCH_FOR_EVER,
    WATCH_ONCE,   // one poll, and deliveries until one fails
    WATCH_SAMPLE, // the same, but with the most recent events instead of the new ones
} WatchMode;

// It borrows everything.
typedef struct {
    WatchSource source;
    WatchState *state;
    WatchMode mode;
    Millis interval;
    bool (*print)(const char *line, GError **error);
    Sender *senders[OUTLETS]; // NULL for OUTLET_PRINT, and for an outlet that is not in use
    Webhooks *webhooks;       // or NULL
} Watch;

// ERROR_FAILED if it ends with events that could not be delivered.
bool watch_run(const Watch *watch, GError **error);
