// An invocation while a command is working on it, with all that this takes.
#pragma once

#include "engine/engine.h"
#include "history/history.h"
#include "run/options.h"

typedef enum {
    EVENT_PLANNED,  // the steps and the compute are known
    EVENT_STARTED,  // the attempt's run exists, and its URL is known if it has one
    EVENT_RETRYING, // the attempt failed, and another follows
    EVENT_FINISHED, // the step has its final status, and its result or error
    EVENT_TICK,     // time has passed
} Event;

// The surroundings, which the caller provides.
typedef struct {
    Loop *loop;
    User *user;
    const Settings *settings;
    // `attempt` is NULL for EVENT_PLANNED and EVENT_TICK. The function may be NULL.
    void (*observe)(void *observer, Event event, const Invocation *invocation, const Attempt *attempt);
    void *observer;
    // May be NULL. Otherwise *api is given a reference to the workspace's Api, for the observer's own requests.
    Api **api;
} Context;

typedef struct {
    const Context *context;
    Invocation *invocation;
    Engine *engine;
    History *history; // NULL outside a project
    Journal *journal; // NULL there too, and where nothing is to be recorded

    bool has_run;      // this command has started or followed something that may have run
    bool is_cancelled; // it has told all of its runs to stop
    GError *problem;   // the first thing that kept a submission from starting, or from being recorded
} Execution;

// The engine that the settings name. The context's settings and the options must outlive it.
Engine *engine_new(const Context *context, const RunOptions *options, GError **error);

// Fails if the engine is not the one that the invocation ran on.
bool execution_check_host(const Invocation *invocation, const Engine *engine, GError **error);

// The workspace's time if this machine's clock is seen to be wrong; else 0. All machines order what they run by it.
Millis execution_corrected_time(const Execution *execution);
// The number that gives an event its place in the history.
Sequence execution_next_sequence(const Execution *execution);

void execution_emit(const Execution *execution, Event event, const Attempt *attempt);
// Keeps the first problem. After one, nothing more is started.
void execution_note_problem(Execution *execution, const GError *problem);
// Writes to the journal and frees the record. A failure is noted as a problem.
bool execution_record(Execution *execution, cJSON *record);
// Writes the invocation's line in ops.log.
void execution_log(const Execution *execution, const char *role, bool ok);
