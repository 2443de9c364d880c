// Takes over the order in which a master notebook runs the steps, where nothing else tells their order.
#include "base/each.h"
#include "plan/graph/moves.h"
#include "plan/multimap.h"
#include "plan/select/words.h"

#include <string.h>

static int compare_groups(const void *a, const void *b)
{
    const Candidate *first = *(Candidate *const *)a, *second = *(Candidate *const *)b;
    return (int)first->group - (int)second->group;
}

// The candidates that a notebook includes with %run and then those that it launches, with repeats.
static GPtrArray *candidates_run_by(const Scan *master, GHashTable *by_notebook)
{
    GPtrArray *candidates = g_ptr_array_new();
    FOR_EACH (const char, name, master->runs)
        multimap_collect(by_notebook, name, candidates);
    FOR_EACH (const Launch, launch, master->launches)
        if (launch->name)
            multimap_collect(by_notebook, launch->name, candidates);
    return candidates;
}

static bool may_follow_master(const Candidate *candidate)
{
    const char *within_layer = candidate->notebook + strcspn(candidate->notebook, "/");
    return !candidate->order_unknown && !path_has_number(within_layer);
}

// The unnumbered steps that a master runs, layer by layer and in its own order within each.
static GPtrArray *steps_of_master(const Scan *master, GHashTable *by_notebook)
{
    g_autoptr(GPtrArray) run = candidates_run_by(master, by_notebook);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *steps = g_ptr_array_new();
    FOR_EACH (Candidate, candidate, run)
        if (may_follow_master(candidate) && g_hash_table_add(seen, candidate))
            g_ptr_array_add(steps, candidate);
    g_ptr_array_sort(steps, compare_groups);
    return steps;
}

static bool any_is_barrier(const GPtrArray *candidates)
{
    FOR_EACH (const Candidate, candidate, candidates)
        if (candidate->barrier)
            return true;
    return false;
}

// The master's steps share out the positions that they hold, so that no other candidate moves.
static void follow_master(GPtrArray *candidates, const Candidate *master, GHashTable *by_notebook, GArray *moves)
{
    g_autoptr(GPtrArray) wanted = steps_of_master(master->scan, by_notebook);
    if (!any_is_barrier(wanted))
        return;
    for (guint i = 1; i < wanted->len; i++) {
        const Candidate *previous = wanted->pdata[i - 1], *step = wanted->pdata[i];
        if (previous->position < step->position)
            continue;
        Move move = {MOVE_FOR_MASTER, step, previous, .allowed = true, .master = master};
        g_array_append_val(moves, move);
    }
    g_autoptr(GPtrArray) present = g_ptr_array_copy(wanted, NULL, NULL);
    candidates_sort_unique(present);
    for (guint i = 0; i < wanted->len; i++) {
        const Candidate *replaced = present->pdata[i];
        candidates->pdata[replaced->position] = wanted->pdata[i];
    }
    candidates_number(candidates);
}

void moves_follow_masters(GPtrArray *candidates, const GPtrArray *left_out, GArray *moves)
{
    if (left_out->len == 0)
        return;
    g_autoptr(GHashTable) by_notebook = candidates_by_notebook(candidates);
    FOR_EACH (const Candidate, master, left_out)
        follow_master(candidates, master, by_notebook, moves);
}
