// Remembers which runs (or pipeline updates) have been reported, in a space that does not grow with the history.
// Every time in here is the server's. It does no I/O.
//
// Runs can be listed late and out of order, so one timestamp would not do. The cursor knows each run above a floor by
// its id. A sweep is a poll that reads everything above the floor, after which the floor can rise.
#pragma once

#include "base/clock.h"
#include "base/json.h"

// How long after its end (or start: see `list_from`) a run may first be listed, and still be found.
#define LATEST_LISTING HOUR
// How often that whole stretch is read again, where it holds too many runs to read at every poll.
#define SWEEP_EVERY (5 * MINUTE)

typedef enum { EVENT_STARTED, EVENT_SUCCEEDED, EVENT_FAILED, EVENT_KINDS } EventKind;

// What one reply says about a run.
typedef struct {
    const char *id;
    EventKind latest; // EVENT_STARTED while it is going
    Millis start;
    Millis latest_at; // its end, where that is known; else its start
    bool repaired;
    bool is_task; // it is a part of another run
} RunSnapshot;

// Which of a run's two events have yet to be reported.
typedef struct {
    bool start, end;
} News;

typedef struct {
    Millis since; // when watching began, or 0; nothing earlier is reported
    Millis floor; // every run that started before this has been seen, and is forgotten once it has ended
    Millis from;  // where a poll between two sweeps starts to read; never below the floor
    Millis swept; // when everything above the floor was last read, or 0
    GHashTable *known;
} Cursor;

Cursor *cursor_new(void);
void cursor_free(Cursor *cursor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cursor, cursor_free)

News cursor_news(const Cursor *cursor, const RunSnapshot *snapshot);
// Whether this may be a run that was reported and forgotten, and that a repair has brought back.
bool cursor_may_have_forgotten(const Cursor *cursor, const RunSnapshot *snapshot);
// The ids (borrowed) of the runs whose end is awaited.
GPtrArray *cursor_awaited(const Cursor *cursor);

// Records that what the snapshot shows has been reported.
void cursor_note(Cursor *cursor, const RunSnapshot *snapshot);
// Stops awaiting a run that can no longer be read.
void cursor_give_up(Cursor *cursor, const char *id);
// Ends a poll, which has noted the runs whose ids are the keys of `seen`.
void cursor_advance(Cursor *cursor, Millis now, bool was_sweep, GHashTable *seen);

cJSON *cursor_to_json(const Cursor *cursor);
// NULL if it is damaged.
Cursor *cursor_from_json(const cJSON *json);
