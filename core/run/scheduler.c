#include "run/scheduler.h"

#include "base/each.h"

typedef struct {
    guint blockers; // needs that have not been released
    GPtrArray *followers;
} Node;

struct Scheduler {
    Node *nodes;
    Millis *paths; // NULL with one job
    GSequence *ready;
    guint count, jobs, running;
    bool keep_going, halted;
};

Millis *remaining_paths(const GPtrArray *tasks, Millis (*cost)(const Task *task))
{
    Millis *paths = g_new0(Millis, tasks->len);
    for (guint i = tasks->len; i-- > 0;) {
        const Task *task = tasks->pdata[i];
        paths[i] += cost(task);
        FOR_EACH (const Task, need, task->needs)
            paths[need->index] = MAX(paths[need->index], paths[i]);
    }
    return paths;
}

static Millis expected_cost(const Task *task)
{
    return status_is_success(task->status) ? 0 : task->usual ? task->usual : 30 * SECOND;
}

static int compare_urgency(const void *a, const void *b, void *self)
{
    const Millis *paths = ((Scheduler *)self)->paths;
    guint x = ((const Task *)a)->index, y = ((const Task *)b)->index;
    if (paths && paths[x] != paths[y])
        return paths[x] > paths[y] ? -1 : 1;
    return x < y ? -1 : 1;
}

// A task has no blockers left. If it has succeeded already, that frees its followers: they wait for a reused task only
// because they may need what it needs.
static void unblock(Scheduler *scheduler, const Task *first)
{
    GQueue queue = G_QUEUE_INIT;
    for (const Task *task = first; task; task = g_queue_pop_head(&queue)) {
        if (task->status == STATUS_PLANNED)
            g_sequence_insert_sorted(scheduler->ready, (Task *)task, compare_urgency, scheduler);
        else if (status_is_success(task->status))
            FOR_EACH (Task, follower, scheduler->nodes[task->index].followers)
                if (--scheduler->nodes[follower->index].blockers == 0)
                    g_queue_push_tail(&queue, follower);
    }
}

Scheduler *scheduler_new(const GPtrArray *tasks, guint jobs, bool keep_going)
{
    Scheduler *scheduler = g_new(Scheduler, 1);
    *scheduler = (Scheduler){
        .nodes = g_new(Node, tasks->len),
        .paths = jobs > 1 ? remaining_paths(tasks, expected_cost) : NULL,
        .ready = g_sequence_new(NULL),
        .count = tasks->len,
        .jobs = jobs,
        .keep_going = keep_going,
    };
    FOR_EACH (Task, task, tasks) {
        bool running = status_is_open(task->status);
        // A running task blocks itself, so that it is released once only: when it has settled.
        scheduler->nodes[task->index] = (Node){task->needs->len + running, g_ptr_array_new()};
        scheduler->running += running;
        FOR_EACH (const Task, need, task->needs)
            g_ptr_array_add(scheduler->nodes[need->index].followers, task);
    }
    FOR_EACH (const Task, task, tasks)
        if (task->needs->len == 0 && !status_is_open(task->status))
            unblock(scheduler, task);
    return scheduler;
}

void scheduler_free(Scheduler *scheduler)
{
    for (guint i = 0; i < scheduler->count; i++)
        g_ptr_array_unref(scheduler->nodes[i].followers);
    g_sequence_free(scheduler->ready);
    g_free(scheduler->nodes);
    g_free(scheduler->paths);
    g_free(scheduler);
}

Task *scheduler_next(Scheduler *scheduler)
{
    if (scheduler->halted || scheduler->running >= scheduler->jobs || g_sequence_is_empty(scheduler->ready))
        return NULL;
    GSequenceIter *first = g_sequence_get_begin_iter(scheduler->ready);
    Task *task = g_sequence_get(first);
    g_sequence_remove(first);
    scheduler->nodes[task->index].blockers++;
    scheduler->running++;
    return task;
}

void scheduler_settle(Scheduler *scheduler, const Task *task)
{
    scheduler->running--;
    if (!status_is_success(task->status))
        scheduler->halted |= !scheduler->keep_going || task->status == STATUS_UNKNOWN;
    else if (--scheduler->nodes[task->index].blockers == 0)
        unblock(scheduler, task);
}

void scheduler_halt(Scheduler *scheduler)
{
    scheduler->halted = true;
}

bool scheduler_halted(const Scheduler *scheduler)
{
    return scheduler->halted;
}
