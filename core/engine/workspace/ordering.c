#include "engine/workspace/ordering.h"

#include "base/each.h"

#define NOBODY G_MAXUINT

// The steps of one run, known here by their positions among them.
typedef struct {
    const GPtrArray *steps;
    guint count;
    GPtrArray *waits;      // for each, the array of Step that is the result
    GHashTable *positions; // by Step
    bool *follows;         // count by count: whether the first waits for the second, however indirectly
} Ordering;

static guint position_of(const Ordering *ordering, const Step *step)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(ordering->positions, step));
}

static bool *row_of(const Ordering *ordering, guint step)
{
    return &ordering->follows[(gsize)step * ordering->count];
}

// Only `later` learns of what `earlier` follows, so it must not have followers of its own that rely on that.
static void add_wait(Ordering *ordering, guint later, guint earlier)
{
    g_ptr_array_add(ordering->waits->pdata[later], ordering->steps->pdata[earlier]);
    bool *row = row_of(ordering, later);
    const bool *inherited = row_of(ordering, earlier);
    for (guint i = 0; i < ordering->count; i++)
        row[i] |= inherited[i];
    row[earlier] = true;
}

// A step waits for its needs, and for every step of a backfill's earlier values.
static void link_needs_and_values(Ordering *ordering)
{
    for (guint i = 0; i < ordering->count; i++) {
        const Step *step = ordering->steps->pdata[i];
        g_autoptr(GPtrArray) needs = step_needs_among(step, ordering->positions);
        FOR_EACH (const Step, need, needs)
            add_wait(ordering, i, position_of(ordering, need));
        for (guint earlier = i; earlier-- > 0;) {
            const Step *other = ordering->steps->pdata[earlier];
            if (other->round < step->round && !row_of(ordering, i)[earlier])
                add_wait(ordering, i, earlier);
        }
    }
}

// Finds a step for `step` to come after in a chain, if need be by finding another for the one that came after it so
// far. `successors` says who comes after each.
static bool find_predecessor(const Ordering *ordering, guint step, guint *successors, bool *tried)
{
    const bool *follows = row_of(ordering, step);
    for (guint earlier = step; earlier-- > 0;) {
        if (follows[earlier] && successors[earlier] == NOBODY) {
            successors[earlier] = step;
            return true;
        }
    }
    for (guint earlier = step; earlier-- > 0;) {
        if (!follows[earlier] || tried[earlier])
            continue;
        tried[earlier] = true;
        if (find_predecessor(ordering, successors[earlier], successors, tried)) {
            successors[earlier] = step;
            return true;
        }
    }
    return false;
}

// Whether more than `jobs` steps could ever run at once. By Dilworth's theorem, the most that could is the fewest
// chains into which the steps can be split.
static bool is_wider_than(const Ordering *ordering, guint jobs)
{
    g_autofree guint *successors = g_new(guint, ordering->count);
    for (guint i = 0; i < ordering->count; i++)
        successors[i] = NOBODY;
    guint chains = 0;
    for (guint step = 0; step < ordering->count && chains <= jobs; step++) {
        g_autofree bool *tried = g_new0(bool, ordering->count);
        chains += !find_predecessor(ordering, step, successors, tried);
    }
    return chains > jobs;
}

// The run as it would go with our own scheduler, if every step took its expected time.
typedef struct {
    Millis *path;    // by step: the duration of the longest path from its start
    Millis *ends_at; // by step; 0 until it has been given a lane
    guint *lanes;    // the last step in each, or NOBODY
    guint lane_count;
} Rehearsal;

// When all that the step waits for has ended, or NEVER if some of it has no lane yet.
static Millis ready_at(const Ordering *ordering, const Rehearsal *rehearsal, guint step)
{
    Millis ready = 0;
    FOR_EACH (const Step, other, (GPtrArray *)ordering->waits->pdata[step]) {
        Millis end = rehearsal->ends_at[position_of(ordering, other)];
        if (!end)
            return NEVER;
        ready = MAX(ready, end);
    }
    return ready;
}

static Millis free_at(const Rehearsal *rehearsal, guint lane)
{
    return rehearsal->lanes[lane] == NOBODY ? 0 : rehearsal->ends_at[rehearsal->lanes[lane]];
}

// The step that could start soonest and, among equals, has the longest path ahead.
static guint choose_step(const Ordering *ordering, const Rehearsal *rehearsal, Millis *ready)
{
    Millis first_free = NEVER;
    for (guint lane = 0; lane < rehearsal->lane_count; lane++)
        first_free = MIN(first_free, free_at(rehearsal, lane));
    guint best = NOBODY;
    for (guint step = 0; step < ordering->count; step++) {
        if (rehearsal->ends_at[step])
            continue;
        if (ready[step] == NEVER)
            ready[step] = ready_at(ordering, rehearsal, step);
        if (ready[step] == NEVER)
            continue;
        Millis start = MAX(ready[step], first_free), best_start = best == NOBODY ? NEVER : MAX(ready[best], first_free);
        if (start < best_start || (start == best_start && rehearsal->path[step] > rehearsal->path[best]))
            best = step;
    }
    return best;
}

// Best is a lane that ends in something which the step waits for anyway. Otherwise it is the one that is free first.
static guint choose_lane(const Ordering *ordering, const Rehearsal *rehearsal, guint step)
{
    guint best = 0;
    for (guint lane = 0; lane < rehearsal->lane_count; lane++) {
        guint last = rehearsal->lanes[lane];
        if (last != NOBODY && row_of(ordering, step)[last])
            return lane;
        if (free_at(rehearsal, lane) < free_at(rehearsal, best))
            best = lane;
    }
    return best;
}

// Puts the steps into `jobs` lanes, in each of which a step waits for the one before it.
static void link_lanes(Ordering *ordering, const Millis *durations, guint jobs)
{
    guint count = ordering->count;
    g_autofree Millis *takes = g_new(Millis, count), *path = g_new0(Millis, count);
    g_autofree Millis *ends_at = g_new0(Millis, count), *ready = g_new(Millis, count);
    g_autofree guint *lanes = g_new(guint, jobs);
    for (guint lane = 0; lane < jobs; lane++)
        lanes[lane] = NOBODY;
    for (guint step = count; step-- > 0;) {
        takes[step] = durations && durations[step] > 0 ? durations[step] : GUESSED_DURATION;
        path[step] += takes[step];
        ready[step] = NEVER;
        FOR_EACH (const Step, other, (GPtrArray *)ordering->waits->pdata[step])
            path[position_of(ordering, other)] = MAX(path[position_of(ordering, other)], path[step]);
    }
    Rehearsal rehearsal = {path, ends_at, lanes, jobs};
    for (guint placed = 0; placed < count; placed++) {
        guint step = choose_step(ordering, &rehearsal, ready);
        guint lane = choose_lane(ordering, &rehearsal, step);
        ends_at[step] = MAX(ready[step], free_at(&rehearsal, lane)) + takes[step];
        if (lanes[lane] != NOBODY && !row_of(ordering, step)[lanes[lane]])
            add_wait(ordering, step, lanes[lane]);
        lanes[lane] = step;
    }
}

static void link_chain(Ordering *ordering)
{
    for (guint i = 1; i < ordering->count; i++)
        if (!row_of(ordering, i)[i - 1])
            add_wait(ordering, i, i - 1);
}

GPtrArray *ordering_link(const GPtrArray *steps, const Millis *durations, guint jobs, bool may_be_repaired)
{
    GPtrArray *waits = g_ptr_array_new_full(steps->len, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < steps->len; i++) {
        g_ptr_array_add(waits, g_ptr_array_new());
        g_hash_table_insert(positions, steps->pdata[i], GUINT_TO_POINTER(i));
    }
    if (jobs == 1 && !may_be_repaired) {
        for (guint i = 1; i < steps->len; i++)
            g_ptr_array_add(waits->pdata[i], steps->pdata[i - 1]);
        return waits;
    }
    g_autofree bool *follows = g_new0(bool, (gsize)steps->len * steps->len);
    Ordering ordering = {steps, steps->len, waits, positions, follows};
    link_needs_and_values(&ordering);
    if (jobs == 1)
        link_chain(&ordering);
    else if (jobs && is_wider_than(&ordering, jobs))
        link_lanes(&ordering, durations, jobs);
    return waits;
}
