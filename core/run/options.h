// What the user asks of a run, and the surroundings in which it happens.
#pragma once

#include "base/user.h"
#include "history/invocation.h"
#include "net/loop.h"
#include "plan/plan.h"

typedef struct {
    Selection selection;
    RunSettings overrides;
    int jobs; // 0: as the settings say
    const char *profile, *role;
    bool yes, no_start, dry_run, deploy, force, keep_going, resume, changed, single_run, no_wait;
} RunOptions;

typedef enum {
    EVENT_PLANNED,  // the tasks and the compute are known
    EVENT_STARTED,  // the task's run exists, and its URL is known if it has one
    EVENT_RETRYING, // its attempt failed, and another follows
    EVENT_FINISHED, // it has its final status and its result or error
    EVENT_TICK,     // time has passed
} Event;

typedef struct {
    Loop *loop;
    User *user;
    const Settings *settings;
    // `task` is NULL for EVENT_PLANNED and EVENT_TICK.
    void (*observe)(void *observer, Event event, const Invocation *invocation, const Task *task);
    void *observer;
} Context;
