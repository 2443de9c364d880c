// Where steps run: in a workspace, or on this machine. An engine sends, polls and cancels submissions, and reports what
// it saw. It changes no step and no attempt.
#pragma once

#include "api/api.h"
#include "bundle/job.h"
#include "engine/observation.h"
#include "plan/plan.h"

// What the command line has to say to an engine.
typedef struct {
    const char *profile;
    const RunSettings *overrides;
    bool yes, no_start; // about starting a cluster
    bool dry_run, resume;
} EngineOptions;

// What to do with a submission.
typedef enum {
    SEND_NEVER, // only look for its run
    SEND_FIRST, // send it; nothing has run yet, so an unreachable engine is soon given up on
    SEND_LATER, // send it, and wait out an outage
    SEND_AGAIN, // the same, for one that an earlier command may have sent already
} Sending;

// The functions are listed in the order of their use. Looking for a run needs none of those before open_run().
typedef struct Engine Engine;
struct Engine {
    char *host; // the workspace's, or "local:ENV"
    Api *api;   // NULL unless it is a workspace

    // The notebooks to plan from, which the engine owns. It may take `with_upstream` out of the selection, if the
    // notebooks that are named can be run but their folder can't be listed.
    Sources *(*load)(Engine *engine, Selection *selection, bool will_deploy, GError **error);
    // In place of load(), for steps that are tasks of this job, which it borrows.
    void (*use_job)(Engine *engine, const DeclaredJob *job);
    // For a run of what load() gave, as it is: warns of local edits that it lacks, and refuses code that was made for
    // another environment. *origin is where it was deployed from, as in deploy/origin.h, or NULL. NULL if the engine
    // runs the local sources.
    bool (*inspect_code)(Engine *engine, const Plan *plan, cJSON **origin, GError **error);
    // Refuses (ERROR_DUPLICATE) steps (Step) that another invocation has under way. It changes nothing.
    // It may go by what it saw a few seconds ago, unless it is to look `afresh`. NULL if the project's history knows of
    // all the engine's runs.
    bool (*check_duplicates)(Engine *engine, const Invocation *invocation, const GPtrArray *steps, bool afresh,
                             GError **error);
    // Finds the compute for the steps (Step), asking the user where need be. Returns {id, name} for the report.
    cJSON *(*choose_compute)(Engine *engine, const GPtrArray *steps, GError **error);
    // Has that compute started, without waiting for it. NULL if there is nothing to start.
    bool (*start_compute)(Engine *engine, GError **error);
    // Waits until steps can be sent. `sources` are what they will run, and must outlive the runs.
    bool (*get_ready)(Engine *engine, const Sources *sources, GError **error);

    // What Submission.repair needs for the run that `start` began, or ERROR_NOT_FOUND with the reason why that can't be
    // repaired. NULL if the engine has no repairs.
    cJSON *(*examine_for_repair)(Engine *engine, const Invocation *invocation, const Submission *start, GError **error);

    Run *(*open_run)(Engine *engine, const Invocation *invocation, const Submission *submission, Sending sending);
    // Brings the Run up to date as far as it can without blocking, and tells the loop when to wake. Once `run->stop` is
    // set, it also ends the run.
    void (*poll_run)(Engine *engine, Run *run);
    // Frees the Run. What it stands for goes on.
    void (*close_run)(Engine *engine, Run *run);
    void (*free)(Engine *engine);
};

static inline void engine_free(Engine *engine)
{
    engine->free(engine);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_free)
