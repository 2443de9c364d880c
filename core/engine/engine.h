// Where notebooks run: in a workspace, or on this machine.
#pragma once

#include "api/api.h"
#include "history/task.h"
#include "plan/plan.h"
#include "project/sources.h"

typedef struct Engine Engine;
struct Engine {
    char *place;        // what tells its notebooks from others of the same path: the host, or "local:ENV"
    cJSON *compute;     // {id, name} of what runs them, for the report; set by check()
    guint most_at_once; // its own limit on runs, or 0; set by check()
    Api *api;           // NULL unless it is a workspace
    cJSON *deploy;      // what --deploy will do, or after prepare() has done; else NULL

    // The notebooks to plan from; the engine owns them.
    Sources *(*sources)(Engine *engine, const Selection *selection, GError **error);
    // Says whether the tasks (Task) can run, and changes nothing.
    bool (*check)(Engine *engine, const GPtrArray *tasks, GError **error);
    // Gets ready to run them: deploys if that was asked for, and waits for compute.
    bool (*prepare)(Engine *engine, GError **error);

    // Takes a run as far as it can go without blocking, and tells the loop when to wake. It sets the run's id, url and
    // state, and its tasks' outcomes. A run that never started is closed with STATUS_SKIPPED, and one that is out of
    // reach with STATUS_UNKNOWN, either with an error. The run may come from an earlier process's journal: with
    // may_send it is then started unless it had been; without, it is only looked for, and check() and prepare() may not
    // have been called. Once run->stop is set the run is ended, and its unfinished tasks get that status.
    void (*advance)(Engine *engine, Run *run);
    // Frees run->engine_data, which may be NULL, and leaves the run itself alone.
    void (*release)(Engine *engine, Run *run);
    void (*free)(Engine *engine);
};

static inline void engine_free(Engine *engine)
{
    engine->free(engine);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_free)
