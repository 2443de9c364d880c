#include "run/dispatch/scheduler.h"

#include "base/each.h"

typedef enum {
    WORK_WAITING,
    WORK_RUNNING,
    WORK_DONE, // it has succeeded, or there never was any, as for a join
    WORK_FAILED,
} WorkState;

// A node is released once its work is done and all that it needs is released. So a step that needs a reused one still
// waits for what that one needs.
typedef struct {
    WorkState work;
    guint blockers;       // its needs that have not been released
    GPtrArray *followers; // Step: those that need it
    GSequenceIter *ready; // its place among the ready ones, or NULL
} NodeState;

struct Scheduler {
    const Plan *plan;
    NodeState *nodes; // by position in the graph
    Millis *paths;    // likewise; NULL with one job
    GSequence *ready; // Step: those that are waiting and have no blockers, the most urgent first
    guint jobs, running;
    guint round;      // of the step that was started last
    guint last_round; // no later one may begin
    bool keep_going, is_halted;
};

Millis *remaining_paths(const Invocation *invocation, Millis (*cost)(const Attempt *attempt))
{
    const GPtrArray *graph = invocation->plan->graph;
    Millis *paths = g_new0(Millis, graph->len);
    for (guint position = graph->len; position-- > 0;) {
        const Step *step = graph->pdata[position];
        if (step->index != NOT_SELECTED)
            paths[position] += cost(invocation->attempts->pdata[step->index]);
        FOR_EACH (const Step, need, step->needs)
            paths[need->position] = MAX(paths[need->position], paths[position]);
    }
    return paths;
}

static Millis expected_cost(const Attempt *attempt)
{
    if (status_is_success(attempt->outcome.status))
        return 0;
    return attempt->expected ? attempt->expected : GUESSED_DURATION;
}

static int compare_urgency(const void *a, const void *b, void *data)
{
    const Millis *paths = ((const Scheduler *)data)->paths;
    if (((const Step *)a)->round != ((const Step *)b)->round)
        return ((const Step *)a)->round < ((const Step *)b)->round ? -1 : 1;
    guint first = ((const Step *)a)->position, second = ((const Step *)b)->position;
    if (paths && paths[first] != paths[second])
        return paths[first] > paths[second] ? -1 : 1;
    return first < second ? -1 : 1;
}

static bool is_released(const NodeState *node)
{
    return node->work == WORK_DONE && node->blockers == 0;
}

// For a node that has no blockers, and has only just got there or only just had its work done.
static void move_on(Scheduler *scheduler, const Step *first)
{
    GQueue unblocked = G_QUEUE_INIT;
    for (const Step *step = first; step; step = g_queue_pop_head(&unblocked)) {
        NodeState *node = &scheduler->nodes[step->position];
        if (node->work == WORK_WAITING)
            node->ready = g_sequence_insert_sorted(scheduler->ready, (Step *)step, compare_urgency, scheduler);
        if (node->work != WORK_DONE)
            continue;
        FOR_EACH (Step, follower, node->followers) {
            scheduler->nodes[follower->position].blockers--;
            if (scheduler->nodes[follower->position].blockers == 0)
                g_queue_push_tail(&unblocked, follower);
        }
    }
}

static WorkState work_of(const Invocation *invocation, const Step *step)
{
    if (step->index == NOT_SELECTED)
        return WORK_DONE;
    Status status = ((const Attempt *)invocation->attempts->pdata[step->index])->outcome.status;
    if (status == STATUS_PLANNED)
        return WORK_WAITING;
    if (status_is_open(status))
        return WORK_RUNNING;
    return status_is_success(status) ? WORK_DONE : WORK_FAILED;
}

Scheduler *scheduler_new(const Invocation *invocation, guint jobs, bool keep_going)
{
    const Plan *plan = invocation->plan;
    Scheduler *scheduler = g_new(Scheduler, 1);
    *scheduler = (Scheduler){
        .plan = plan,
        .nodes = g_new(NodeState, plan->graph->len),
        .paths = jobs > 1 ? remaining_paths(invocation, expected_cost) : NULL,
        .ready = g_sequence_new(NULL),
        .jobs = jobs,
        .last_round = G_MAXUINT,
        .keep_going = keep_going,
    };
    FOR_EACH (Step, step, plan->graph) {
        WorkState work = work_of(invocation, step);
        scheduler->nodes[step->position] = (NodeState){work, step->needs->len, g_ptr_array_new()};
        if (work == WORK_RUNNING) {
            scheduler->running++;
            scheduler->round = step->round;
        }
        FOR_EACH (const Step, need, step->needs)
            g_ptr_array_add(scheduler->nodes[need->position].followers, step);
    }
    FOR_EACH (const Step, step, plan->graph)
        if (step->needs->len == 0)
            move_on(scheduler, step);
    return scheduler;
}

void scheduler_free(Scheduler *scheduler)
{
    for (guint i = 0; i < scheduler->plan->graph->len; i++)
        g_ptr_array_unref(scheduler->nodes[i].followers);
    g_sequence_free(scheduler->ready);
    g_free(scheduler->nodes);
    g_free(scheduler->paths);
    g_free(scheduler);
}

static void mark_running(Scheduler *scheduler, const Step *step)
{
    NodeState *node = &scheduler->nodes[step->position];
    g_clear_pointer(&node->ready, g_sequence_remove);
    node->work = WORK_RUNNING;
    scheduler->round = step->round;
    scheduler->running++;
}

const Step *scheduler_next(Scheduler *scheduler)
{
    if (scheduler->is_halted || scheduler->running >= scheduler->jobs || g_sequence_is_empty(scheduler->ready))
        return NULL;
    const Step *step = g_sequence_get(g_sequence_get_begin_iter(scheduler->ready));
    if (step->round > scheduler->last_round || (scheduler->running > 0 && step->round != scheduler->round))
        return NULL;
    mark_running(scheduler, step);
    return step;
}

// `is_covered` says by position which nodes are released, or will be once the chosen steps have succeeded.
static bool needs_are_covered(const Step *step, const bool *is_covered)
{
    FOR_EACH (const Step, need, step->needs)
        if (!is_covered[need->position])
            return false;
    return true;
}

static bool fits(const StepChoice *choice, const GPtrArray *chosen, const Step *step)
{
    if (chosen->len >= choice->most || (choice->among && !g_hash_table_contains(choice->among, step)))
        return false;
    return !choice->one_round || chosen->len == 0 || ((const Step *)chosen->pdata[0])->round == step->round;
}

GPtrArray *scheduler_next_together(Scheduler *scheduler, const StepChoice *choice)
{
    GPtrArray *chosen = g_ptr_array_new();
    if (scheduler->is_halted)
        return chosen;
    g_autofree bool *is_covered = g_new0(bool, scheduler->plan->graph->len);
    FOR_EACH (Step, step, scheduler->plan->graph) {
        const NodeState *node = &scheduler->nodes[step->position];
        if (!is_released(node) && !needs_are_covered(step, is_covered))
            continue;
        bool is_chosen =
            node->work == WORK_WAITING && step->round <= scheduler->last_round && fits(choice, chosen, step);
        is_covered[step->position] = is_chosen || node->work == WORK_DONE;
        if (is_chosen) {
            g_ptr_array_add(chosen, step);
            mark_running(scheduler, step);
        }
    }
    return chosen;
}

void scheduler_put_back(Scheduler *scheduler, const Step *step)
{
    NodeState *node = &scheduler->nodes[step->position];
    if (node->work != WORK_RUNNING)
        return;
    scheduler->running--;
    node->work = WORK_WAITING;
    if (node->blockers == 0)
        move_on(scheduler, step);
}

static void heed_failure(Scheduler *scheduler, const Step *step, Status status)
{
    // What is unknown may still be running, and then even independent steps could be one too many.
    if (status == STATUS_UNKNOWN)
        scheduler->is_halted = true;
    if (scheduler->keep_going)
        return;
    if (scheduler->plan->is_declared)
        scheduler->last_round = MIN(scheduler->last_round, step->round);
    else
        scheduler->is_halted = true;
}

void scheduler_settle(Scheduler *scheduler, const Step *step, Status status)
{
    NodeState *node = &scheduler->nodes[step->position];
    if (node->work != WORK_RUNNING)
        return;
    scheduler->running--;
    node->work = status_is_success(status) ? WORK_DONE : WORK_FAILED;
    if (is_released(node))
        move_on(scheduler, step);
    if (node->work == WORK_FAILED)
        heed_failure(scheduler, step, status);
}

void scheduler_halt(Scheduler *scheduler)
{
    scheduler->is_halted = true;
}

bool scheduler_is_halted(const Scheduler *scheduler)
{
    return scheduler->is_halted;
}
