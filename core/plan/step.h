// A step is one task of the Jobs API, and a plan is the steps in order. Neither changes once it is planned.
#pragma once

#include "settings/settings.h"

#define NOT_SELECTED G_MAXUINT
#define MOST_STEPS 10000 // in a plan that makes several steps of one notebook
#define MOST_TASKS_IN_A_RUN 1000
// How long a step is taken to last that has no history.
#define GUESSED_DURATION (30 * SECOND)

// What a step of a declared job has beside the others' members. The task itself stays in the job's settings.
typedef struct {
    cJSON *depends_on;    // as declared; NULL if there is none
    cJSON *gates;         // entries like those, for the outcomes of conditions without which it does not run
    bool has_other_gates; // it can be ruled out in further ways
    bool is_condition;
    bool follows_failure;  // it runs only after some task has failed
    cJSON *job_parameters; // strings by name: the values of all the job's parameters
    cJSON *widgets;        // strings by key, to add to its notebook's parameters; NULL if it has no notebook
} Declaration;

// A node of the plan's graph. Most are selected steps. The rest never run, and only pass their needs on: a step that
// was not selected, or a join, which stands for a large group of steps so that many steps can need all of it cheaply.
typedef struct {
    char *id;         // unique in the plan: its notebook and any values, as in "bronze/load[table=a]"; NULL for a join
    char *notebook;   // the name in Sources of the notebook that it runs; NULL if it runs none
    char *path;       // of that notebook, in the workspace
    char *identity;   // as step_identity() gives it, if that is more than the path
    guint round;      // in a backfill, which of its values the step belongs to; else 0
    guint position;   // in Plan.graph
    guint index;      // in Plan.steps, or NOT_SELECTED
    GPtrArray *needs; // Step: earlier nodes of the graph; never NULL
    char *barrier;    // why it could not be analysed, with the line; else NULL

    Declaration *declaration; // NULL unless it is a task of a declared job

    // How it is run. These are set for the selected steps; one that was read from a journal has only the key.
    char *task_key;
    cJSON *task; // as the Jobs API has it, without its key, its needs, its compute and its limits
    Compute compute;
    Millis timeout; // 0: none
    int retries;
    // Step: the other selected steps that must be in its run. It reads their task values or, in a declared job, they
    // decide whether it runs. Never NULL.
    GPtrArray *value_sources;

    // What goes into it.
    char *parameters_digest;
    char *settings_digest; // of the rest of its task and its run's settings, as far as they can change a result
    GPtrArray *code;       // char *: its notebook, and those that it includes or launches at any depth; never NULL
    guint first_launched;  // in `code`, where the notebooks that it launches follow those that it includes
    char *source_digest;   // of its notebook and its %run targets; NULL if they were not read
    char *launched_digest; // of the notebooks that it is known to launch; "" if there are none, NULL if it was not read
    char *files_digest;    // of the plain files that all those use; "" if there are none, NULL if any may be used
    Millis files_saved_at; // when the latest of them was saved
    bool may_launch_others; // whose names can't be worked out
    bool has_unseen_code;   // for that reason or another, it may run code that no digest covers
} Step;

typedef struct {
    char *name, *reason;
} LeftOut;

typedef struct {
    GPtrArray *graph;            // Step, owned: every node, after those that it needs
    GPtrArray *steps;            // Step: the selected ones, in running order
    GPtrArray *left_out;         // LeftOut
    GPtrArray *notes, *warnings; // char *
    GPtrArray *remarks;          // char *: what the user should know of the code that runs, and of its target
    char *advice;                // lines for a dry run, on how more could run at once; else NULL
    bool is_backfill, is_declared;
    cJSON *run_settings; // the Jobs API's fields for every run of its steps; may be NULL
} Plan;

Plan *plan_new(void);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)
// Appends a node to the graph and, if it is selected, to the steps. The caller fills in the rest.
Step *plan_add(Plan *plan, const char *id, bool selected);
void plan_leave_out(Plan *plan, const char *name, const char *reason);

// Whether its steps belong in one run, for each value of a backfill: it is a declared job, or they pass task values.
bool plan_is_one_run(const Plan *plan);

// The selected steps (Step, in order) that a step waits for, directly or by way of nodes that never run.
GPtrArray *step_selected_needs(const Step *step);
// The members of a set of steps that a step waits for, directly or by way of others, in order.
GPtrArray *step_needs_among(const Step *step, GHashTable *members);
// What makes it the same step as one of another plan, on the same host and in the same environment.
const char *step_identity(const Step *step);
// Its notebook's parameters, as strings by key; NULL if there are none.
const cJSON *step_parameters(const Step *step);

// A valid task key that is different for different ids, and the same in every process.
char *task_key_for(const char *id);
// Tells parameters apart, as secrets_digest() does; NULL is the same as none.
char *parameters_digest(const cJSON *parameters);
