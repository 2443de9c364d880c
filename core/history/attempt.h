// An attempt is one try of a step, and a submission is the attempts that are sent together as one run.
#pragma once

#include "api/task_run.h"
#include "history/inputs.h"
#include "history/status.h"

// A place in the order of all that has happened in a project. Unlike a time, it never goes back. 0 is none.
typedef gint64 Sequence;

// The texts that an attempt leaves. They can be large, and any may be NULL.
typedef struct {
    char *result; // the dbutils.notebook.exit value
    char *error, *trace, *hint;
    char *printed;   // the end of what it printed, where the engine has that at hand
    cJSON *printout; // see printout.h; only a report that has fetched it sets this, and no journal keeps it
} Output;
void output_clear(Output *output);

// How an attempt stands.
typedef struct {
    Status status;
    Millis started_at;  // since the epoch, by the engine's clock; 0 until it has started
    Millis duration;    // once it has ended
    int retries;        // that the engine made by itself
    bool code_verified; // its notebooks were seen after its end, and had not been saved since they were read
    TaskRun task;       // in the workspace, once it has ended there
} Outcome;

typedef struct Submission Submission;

typedef struct {
    const Step *step;
    gint64 number;   // 1 for the step's first try in the invocation; until it is submitted, the tries before it
    Millis expected; // how long the step has taken lately, or 0

    const Submission *submission; // NULL until it is submitted, and if it is reused
    guint position;               // among the submission's attempts
    int engine_retries;           // how many the engine is asked to make
    Inputs inputs;                // as they were when it was submitted
    gint64 run_id;                // 0 until it is known, and on the local engine
    char *url;

    Outcome outcome; // only attempt_update() changes it
    Sequence ended;  // when we learnt of its end
    Output output;
    char *waiting; // what it is waiting for, in the engine's words
} Attempt;

typedef enum {
    SUBMISSION_ONE_TIME, // a run that stands alone
    SUBMISSION_JOB_RUN,  // a run of our saved job
    SUBMISSION_REPAIR,   // more attempts within such a run
} SubmissionKind;

struct Submission {
    SubmissionKind kind;
    bool is_declared;    // its steps are tasks of a declared job
    cJSON *repair;       // for a repair: what the engine noted of the run beforehand
    guint jobs;          // how many of its steps may run at once; 0 for any number
    char *token;         // makes sending it again harmless
    GPtrArray *attempts; // Attempt, borrowed, in plan order
    Sequence sequence;
    Millis submitted_at; // since the epoch, by our clock
    gint64 run_id;
    char *url;
    bool was_not_allowed; // the workspace lets us have no saved job, or will not repair that run
    bool is_missing;      // it may have been sent, but no run of it was found; so it is only sent again with its token
};

Attempt *attempt_new(const Step *step);
void attempt_free(Attempt *attempt);
// The one function that changes an attempt's state. An attempt that has ended keeps its status: the change is then
// refused, and the result is false. `now` becomes its `ended`, if this ends it.
bool attempt_update(Attempt *attempt, const Outcome *outcome, Sequence now);
// attempt_update() with nothing but another status.
bool attempt_set_status(Attempt *attempt, Status status, Sequence now);
// Whether it executed the step, or may have. One that the engine refused or passed over did not. One that was
// excluded counts, since that is its outcome.
bool attempt_may_have_run(const Attempt *attempt);

// The outcome and the run, as the journal and the index keep them.
cJSON *attempt_to_json(const Attempt *attempt);
// False if there is no valid status.
bool outcome_from_json(const cJSON *json, Outcome *outcome);

// A fresh token is made if `token` is NULL.
Submission *submission_new(const char *token, Sequence sequence, Millis submitted_at);
void submission_free(Submission *submission);
// Makes a planned attempt a submitted one. It takes the inputs.
void submission_add(Submission *submission, Attempt *attempt, Inputs inputs);
void submission_set_run(Submission *submission, gint64 run_id, const char *url);
bool submission_is_open(const Submission *submission);
// Whether its run is a single try of a single step, so that the step's time is the run's.
bool submission_is_one_try(const Submission *submission);
const Step *submission_first_step(const Submission *submission);
// The Step of each of its attempts.
GPtrArray *submission_steps(const Submission *submission);
