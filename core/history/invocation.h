// An invocation is one command to run something, with any resumptions: its plan, its submissions and its outcome.
#pragma once

#include "history/attempt.h"

// The host of an invocation on the local engine is this, and then its environment.
#define LOCAL_HOST "local:"

typedef struct {
    // What was asked for.
    char *id, *env, *profile;
    char *host;        // the workspace's, or "local:ENV"
    char *selection;   // a digest of the environment, the folder and the selection
    char *scope;       // the selection in words: the layers, "pipeline" or the notebooks
    cJSON *parameters; // from the command line; one that holds a credential is null
    char *configured;  // a digest of the parameters from the settings; NULL in a journal of format 1
    cJSON *command;    // the selection and the flags, for `resume`; NULL in a journal of format 1
    Sequence began;
    Millis started_at;

    // What it plans to do. The plan is empty until there is one.
    const Plan *plan;
    Sequence planned;
    char *job_label;     // tells our copy of a declared job from our other jobs; NULL for a folder
    char *shared_folder; // the deployed folder that has it on record; NULL if there is none
    cJSON *compute;      // {id, name}, for the report
    cJSON *sent_as;      // {mode, reason}, for the report
    cJSON *deploy;       // what --deploy will do or has done, for the report
    cJSON *deployed;     // who deployed the code that it runs, when, and from which commit; NULL if that is not known
    bool deploy_is_due;  // a deploy was asked for, and has not been completed

    // What has happened.
    GPtrArray *attempts;    // Attempt: the latest of each step, in plan order
    GPtrArray *submissions; // Submission: all of them, oldest first
    char *run_error;        // about a run that failed though none of its steps did
    Millis recorded_at;     // if this is known from its record in the workspace: when that was written; else 0

    // How it ended.
    bool has_ended;
    bool was_duplicate; // it was refused before it had a plan, because its work was under way already
    Status status;      // STATUS_SUBMITTED until it has ended, and after --no-wait
    char *error;
    Millis duration;

    // These own every plan and attempt, also those that a retry or a resumption has replaced.
    GPtrArray *all_plans, *all_attempts;
} Invocation;

Invocation *invocation_new(void);
void invocation_free(Invocation *invocation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Invocation, invocation_free)

void invocation_swap(Invocation *a, Invocation *b);

// A success that takes the place of running a step.
typedef struct {
    Outcome outcome;
    gint64 number, run_id;
    const char *url;
} Success;
// From what attempt_to_json() gave, which it borrows.
Success success_from_json(const cJSON *attempt);

// Whether it may still be running, or has succeeded in a run that may still be going.
bool attempt_is_under_way(const Attempt *attempt);
// Takes the plan, in place of any earlier one. A step keeps an attempt that is under way. `reused` holds, by
// step, the Success that stands for it, or NULL; it may be NULL itself. Every other step is planned.
void invocation_set_plan(Invocation *invocation, Plan *plan, const Success *const *reused);
// Takes an empty submission.
void invocation_add_submission(Invocation *invocation, Submission *submission);
// Adds the step's next attempt to a submission. It takes the inputs.
Attempt *invocation_submit(Invocation *invocation, Submission *submission, const Step *step, Inputs inputs);
// Records how it ended. Unless that is with work still to come, the steps that never started become skipped.
void invocation_end(Invocation *invocation, Status status, const char *error);

// Whether it is one of the local engine's, of which no workspace knows.
bool invocation_is_local(const Invocation *invocation);
bool invocation_has_plan(const Invocation *invocation);
// Whether it has ended in success, or was left to the server by --no-wait and has been seen to succeed there.
bool invocation_has_succeeded(const Invocation *invocation);
// Whether it is known only from a record that its command had not finished, and so may have started further runs.
bool invocation_may_lack_runs(const Invocation *invocation);
// The latest Attempt of each step, by the step's id.
GHashTable *invocation_attempts_by_id(const Invocation *invocation);
guint invocation_count(const Invocation *invocation, bool (*counts)(Status status));
// The steps (Step) that have not succeeded.
GPtrArray *invocation_steps_to_run(const Invocation *invocation);
// The submissions (Submission, borrowed) that may still be running.
GPtrArray *invocation_open_submissions(const Invocation *invocation);
