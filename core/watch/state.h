// What a watcher must not forget: its cursor, and the events that have yet to go out. It may be kept in a file.
#pragma once

#include "base/file.h"
#include "watch/cursor.h"

typedef enum { OUTLET_PRINT, OUTLET_EXEC, OUTLET_POST, OUTLETS } Outlet;
extern const char *const outlet_names[OUTLETS];

typedef struct {
    char *host, *subject;
    Cursor *cursor;
    GQueue pending[OUTLETS]; // lines of JSON (char *), oldest first
    int failures[OUTLETS];   // deliveries that have failed in a row
    char *path;              // NULL if it is not kept
    Fd lock, file;
    bool appended; // since it was last saved
} WatchState;

// Reads the file, if it exists, and keeps other watchers from it. `path` may be NULL; `subject` is such as "job 12".
WatchState *state_open(const char *path, const char *host, const char *subject, GError **error);
void state_free(WatchState *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WatchState, state_free)

// Takes over what a file holds, in a state that is still new.
bool state_parse(WatchState *state, const char *text, GError **error);
// Replaces the file in one step, so that the cursor never passes an event that is not pending.
bool state_save(WatchState *state, GError **error);
// Counts a failure of an outlet's oldest event. After several in a row the event moves to the back, so that one which
// the receiver will never take does not hold up the rest for ever.
bool state_failed(WatchState *state, Outlet outlet, GError **error);
// Drops an outlet's oldest event, which has gone out. It costs one short append, so it can follow every event at once.
bool state_sent(WatchState *state, Outlet outlet, GError **error);
