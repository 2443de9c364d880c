#include "scan/evaluation/loops.h"

#include "scan/values/variables.h"

#define MOST_ROUNDS 12

// Walks each element once. False if that is not all that can happen, because the list changed meanwhile.
static bool unroll(ScanWalk *walk, ScanValue *list, Visit *visit, const void *data)
{
    FOR_EACH_VALUE (element, list->items) {
        Mark start = variables_mark(walk);
        bool ends = visit(walk, element, data);
        if (walk->frame.jumps & JUMP_CONTINUE)
            variables_blur(walk, start);
        else if (!ends)
            break;
    }
    return list->exact;
}

// The first round lets variables and lists gain values; what still gains in a later one becomes unknown.
static void settle(ScanWalk *walk, ScanValue *list, Visit *visit, const void *data)
{
    guint64 settled = walk->settled;
    bool gained = true;
    for (int round = 0; gained && walk_spend(walk, 1); round++) {
        if (round == MOST_ROUNDS) {
            note_lost_track(walk, "has a loop that cannot be followed");
            break;
        }
        Mark start = variables_mark(walk);
        guint64 oldest_changed = walk->oldest_changed;
        walk->oldest_changed = G_MAXUINT64;
        walk->settled = round ? start.steps : settled;
        FOR_EACH_VALUE (element, list->items) {
            Mark before = variables_mark(walk);
            visit(walk, element, data);
            variables_blur(walk, before);
        }
        gained = variables_widen(walk, start, round > 0) || walk->oldest_changed < start.steps;
        walk->oldest_changed = MIN(walk->oldest_changed, oldest_changed);
    }
    walk->settled = settled;
}

bool python_repeat(ScanWalk *walk, ScanValue *iterable, Visit *visit, const void *data)
{
    ScanValue *list = value_elements(walk, iterable);
    Jump outer = walk->frame.jumps;
    Mark start = variables_mark(walk);
    walk->frame.jumps = 0;
    bool exact = list->exact && unroll(walk, list, visit, data);
    if (!exact || walk->frame.jumps & JUMP_BREAK)
        variables_blur(walk, start);
    if (!exact)
        settle(walk, list, visit, data);
    walk->frame.jumps = outer | (walk->frame.jumps & JUMP_RETURN);
    return exact;
}
