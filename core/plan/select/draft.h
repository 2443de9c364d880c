// The notebooks that a selection stands for, in the order that their names and the settings give them.
#pragma once

#include "plan/plan.h"
#include "plan/select/names.h"

typedef struct {
    char *name;
    guint group;   // neighbours of one group stand in the order of the alphabet only
    bool named;    // spelled out on the command line or in pipeline_order, so it runs whatever it holds
    bool unplaced; // nothing tells where it goes, which is an error unless it proves not to be a step
    char *doubt;   // why it can be neither run nor left out without asking; else NULL
} Entry;

typedef struct {
    GPtrArray *entries;  // Entry
    GHashTable *by_name; // Entry
    GPtrArray *left_out; // LeftOut
    guint groups;
} Lineup;

Lineup *lineup_new(void);
void lineup_free(Lineup *lineup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lineup, lineup_free)

// Appends a notebook to the latest group, unless it is in the lineup already.
Entry *lineup_add(Lineup *lineup, const char *name);
// Adds to `left_out`, and leaves the entries alone.
void lineup_leave_out(Lineup *lineup, const char *name, const char *reason);

// `typed` holds strings as the user gave them.
Lineup *lineup_of_notebooks(const GPtrArray *typed, const Sources *sources, GError **error);
Lineup *lineup_of_layers(const GPtrArray *typed, const Listing *listing, const Rules *rules, GError **error);
Lineup *lineup_of_pipeline(const Listing *listing, const Rules *rules, GError **error);
