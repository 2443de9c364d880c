// What runs, in what order, and what needs what. Planning does no I/O of its own and reads no clock.
#pragma once

#include "project/sources.h"
#include "settings/settings.h"

// What the user asked for. The arrays hold strings as typed, and are never NULL.
typedef struct {
    GPtrArray *notebooks, *layers;
    bool pipeline;
    GPtrArray *select, *exclude;
    bool with_upstream; // also work out what the selection needs from the rest of the project
} Selection;

typedef struct {
    char *name;
    guint index;       // in Plan.steps; G_MAXUINT if it is not selected
    GPtrArray *needs;  // Step: earlier selected ones that must succeed first, also by way of unselected ones
    GPtrArray *direct; // Step: its edges in Plan.graph
    char *barrier;     // why it could not be analysed, with the line; else NULL
    char *digest;      // of its source and its %run targets; NULL if they were not read
} Step;

typedef struct {
    char *name, *reason;
} LeftOut;

typedef struct {
    char *scope;                 // for ops.log: the layers, "pipeline" or the notebooks
    GPtrArray *steps;            // Step: the selected ones, in running order; never empty
    GPtrArray *graph;            // Step: those and the unselected ones that were considered, needs first
    GPtrArray *left_out;         // LeftOut
    GPtrArray *notes, *warnings; // char *
} Plan;

// `overrides` are the flags, whose parameters decide widgets' values and are checked for misspellings.
Plan *plan_make(const Selection *selection, const Settings *settings, const RunSettings *overrides, Sources *sources,
                GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

// Whether planning needs the whole folder listed. If not, Sources.names need only hold those of
// selection_candidates() that exist.
bool selection_needs_listing(const Selection *selection);
// The names that the notebooks typed may stand for, such as "bronze/load" for "./bronze/load.py". `root` may be NULL.
GPtrArray *selection_candidates(const Selection *selection, const char *root);
