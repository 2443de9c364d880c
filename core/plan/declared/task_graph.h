// The tasks of a declared job as a graph: their order, and what decides whether each runs.
#pragma once

#include "bundle/job.h"
#include "plan/step.h"
#include "scan/scan.h"

typedef struct {
    const DeclaredTask *declared;
    const cJSON *settings;    // its own, with any overrides
    const cJSON *as_declared; // without them
    GPtrArray *needs;         // JobTask, one for each entry of its `depends_on`
    // The outcomes of conditions without which it does not run, however far upstream, as entries of `depends_on`.
    cJSON *gates;
    bool has_other_gates; // it can be ruled out in further ways, such as by two conditions that are both false
    bool follows_failure; // it runs only after some task has failed
    bool is_disabled;     // it or a task that it needs is

    // Filled in as the plan is made.
    char *notebook;        // its name in the sources, if it runs one of their notebooks
    cJSON *parameters;     // all that such a notebook gets
    const Scan *scan;      // of that notebook, or NULL
    GPtrArray *companions; // JobTask: those that must be in the same run for it to mean the same
    bool is_selected;
    Step *step;
} JobTask;

typedef struct {
    GPtrArray *tasks;   // JobTask, each after those that it needs
    GHashTable *by_key; // the same
} TaskGraph;

// An unknown or circular dependency is an error. It borrows the job.
TaskGraph *task_graph_new(const DeclaredJob *job, GError **error);
void task_graph_free(TaskGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TaskGraph, task_graph_free)

// Its `run_if`, or NULL if that is the usual ALL_SUCCESS.
const char *job_task_run_if(const JobTask *task);
// Whether a condition or a `run_if` can rule out one of the things that it waits for.
bool job_task_has_uncertain_need(const JobTask *task);
// Adds to a set of tasks all that they need, at any depth.
void task_graph_add_needs(const TaskGraph *graph, GHashTable *set);
// Adds to it all that follows from them.
void task_graph_add_followers(const TaskGraph *graph, GHashTable *set);
