// Decides which task may start next. It does no I/O and reads no clock.
#pragma once

#include "history/task.h"

typedef struct Scheduler Scheduler;

// Tasks that have succeeded are passed over, and those that are open count as running. With one job the order is the
// plan's; with more, the longest remaining path goes first.
Scheduler *scheduler_new(const GPtrArray *tasks, guint jobs, bool keep_going);
void scheduler_free(Scheduler *scheduler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scheduler, scheduler_free)

// The task to start now, if there is one and a free slot.
Task *scheduler_next(Scheduler *scheduler);
// A running task has its final status.
void scheduler_settle(Scheduler *scheduler, const Task *task);
// Nothing more is to start.
void scheduler_halt(Scheduler *scheduler);
bool scheduler_halted(const Scheduler *scheduler);

// For each task, the cost of the longest path from its start to the end.
Millis *remaining_paths(const GPtrArray *tasks, Millis (*cost)(const Task *task));
