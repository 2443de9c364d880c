// Makes the moves: sorts the candidates so that each stands after what it needs.
#include "plan/graph/moves.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/graph/conflicts.h"
#include "plan/graph/depends_on.h"
#include "plan/graph/sort.h"
#include "plan/graph/task_values.h"

#define MOST_NAMED_IN_CYCLE 100

// NULL if it has none.
static const Candidate *latest_declared_need(const Candidate *candidate)
{
    if (!candidate->declared_needs)
        return NULL;
    const Candidate *latest = NULL;
    FOR_EACH (const GPtrArray, set, candidate->declared_needs) {
        const Candidate *last = set->pdata[set->len - 1];
        if (!latest || last->position > latest->position)
            latest = last;
    }
    return latest;
}

// The graph holds every declared need, so one move for each candidate is enough, to be reported.
static void add_declared_moves(const GPtrArray *candidates, GArray *moves)
{
    FOR_EACH (const Candidate, candidate, candidates) {
        const Candidate *need = latest_declared_need(candidate);
        if (!need || need->position < candidate->position)
            continue;
        Move move = {MOVE_FOR_DEPENDS_ON, candidate, need, .allowed = true};
        g_array_append_val(moves, move);
    }
}

static bool any_is_allowed(const GArray *moves)
{
    for (guint i = 0; i < moves->len; i++)
        if (g_array_index(moves, Move, i).allowed)
            return true;
    return false;
}

static void add_move_edges(Graph *graph, const GArray *moves)
{
    for (guint i = 0; i < moves->len; i++) {
        const Move *move = &g_array_index(moves, Move, i);
        if (move->allowed)
            graph_add_edge(graph, move->producer->position, move->consumer->position, REASON_MOVE);
    }
}

static bool check_no_cycle(const Graph *declared, const GPtrArray *candidates, const Rules *rules, GError **error)
{
    g_autoptr(GArray) cycle = sort_find_cycle(declared);
    if (!cycle)
        return true;
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    for (guint i = 0; i < cycle->len; i++) {
        const Candidate *candidate = candidates->pdata[g_array_index(cycle, guint, i)];
        g_ptr_array_add(ids, candidate->id);
    }
    g_autofree char *path = text_join(ids, " -> ", MOST_NAMED_IN_CYCLE);
    const Dependency *first = rules->depends_on->pdata[0];
    return fail(error, ERROR_USAGE,
                "%s: depends_on has a cycle, in which each needs the next: %s\nRemove one of these needs.",
                first->glob.origin, path);
}

static void put_in_order(GPtrArray *candidates, const GArray *order)
{
    g_autoptr(GPtrArray) before = g_ptr_array_copy(candidates, NULL, NULL);
    for (guint i = 0; i < order->len; i++)
        candidates->pdata[i] = before->pdata[g_array_index(order, guint, i)];
    candidates_number(candidates);
}

bool moves_make(GPtrArray *candidates, GArray *moves, const Rules *rules, GError **error)
{
    add_declared_moves(candidates, moves);
    if (!any_is_allowed(moves))
        return true;
    g_autoptr(Graph) graph = graph_new(candidates->len);
    depends_on_add_edges(graph, candidates);
    graph_index(graph);
    if (!check_no_cycle(graph, candidates, rules, error))
        return false;

    // A producer takes along whatever it needs itself. Where that makes a cycle, the weakest reasons give way first.
    conflicts_add_edges(graph, candidates);
    task_values_add_edges(graph, candidates);
    add_move_edges(graph, moves);
    graph_index(graph);
    for (EdgeReason reason = REASON_BARRIER; reason < REASON_DECLARED; reason++) {
        Graph *fewer_cycles = sort_break_cycles(graph, reason);
        graph_free(graph);
        graph = fewer_cycles;
    }
    g_autoptr(GArray) order = sort_needs_first(graph);
    put_in_order(candidates, order);
    return true;
}
