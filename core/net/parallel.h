// Works through many items, a bounded number at a time, while the loop turns.
#pragma once

#include "net/loop.h"

typedef struct {
    guint width; // how many items may be active at once
    // Sets *item to the next one to work on. It leaves it NULL if there is none for now; there may be again later.
    bool (*next)(void *data, void **item, GError **error);
    // Takes an item as far as it goes without waiting, and sets *done at its end. It is called as soon as the item is
    // active, and then after each turn of the loop.
    bool (*advance)(void *data, void *item, bool *done, GError **error);
    // May be NULL. Requests leave only in a turn of the loop, so this is the last chance to stop them.
    bool (*before_turn)(void *data, GError **error);
    void *data;
} ParallelWork;

// Goes on until no item is active and `next` has none. The first failure or an interruption ends it, and leaves the
// unfinished items in `active`. That array starts empty, and should free what is removed from it.
bool parallel_run(Loop *loop, const ParallelWork *work, GPtrArray *active, GError **error);
