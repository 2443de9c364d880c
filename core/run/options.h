// What the user asks of a run.
#pragma once

#include "bundle/bundle.h"
#include "plan/backfill.h"
#include "plan/select/selection.h"

// What to do about the steps that have succeeded before.
typedef struct {
    bool changed;        // reuse the successes that still stand, and run the rest
    bool resume;         // continue an invocation
    const char *id;      // that one; NULL to find it by the selection and the parameters
    bool only_remaining; // in a resume, keep its successes whether they still stand or not
    const char *flags;   // what to add to a `resume` command that is suggested, such as " --deploy"; never NULL
} ReuseOptions;

typedef struct {
    Selection selection;
    RunSettings overrides;
    ReuseOptions reuse;
    Backfill backfill;
    const Bundle *bundle; // has the job that the selection names; NULL for a folder
    int jobs;             // 0: as the settings say
    const char *profile, *role;
    bool deploy, force;
    bool yes, no_start; // about starting a cluster
    bool dry_run, keep_going, single_run, separate_runs, no_wait;
    bool is_local; // set by options_resolve()
} RunOptions;

// Checks all that can be checked of the options and settings before any request, and fills in what follows from them.
bool options_resolve(RunOptions *options, const Settings *settings, GError **error);
