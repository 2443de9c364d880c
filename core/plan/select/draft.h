// A draft is the first form of a plan: the notebooks that a selection stands for, in the order that their names and the
// settings give them. None of them has been read yet.
#pragma once

#include "plan/candidate.h"
#include "plan/select/names.h"
#include "plan/step.h"
#include "project/sources.h"

typedef struct {
    GPtrArray *candidates;   // Candidate, owned
    GHashTable *by_notebook; // Candidate
    GPtrArray *variants;     // Candidate, owned: those that for_each makes of the others
    GPtrArray *left_out;     // LeftOut
    GStringChunk *texts;     // holds the strings of `left_out`
    guint group;             // the one that candidates are being added to
} Draft;

Draft *draft_new(void);
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

// The candidates that are added from here on must run after those that have been added.
void draft_begin_group(Draft *draft);
// Gives the notebook's candidate, which is appended unless the draft has it already.
Candidate *draft_add(Draft *draft, const char *notebook);
// Appends a candidate for one step of a notebook with for_each. `suffix` is as in "[table=orders]".
Candidate *draft_add_step(Draft *draft, const char *notebook, const char *suffix);
// NULL if the draft does not have the notebook, or if `notebook` is NULL.
Candidate *draft_find(const Draft *draft, const char *notebook);
// Frees a candidate.
void draft_remove(Draft *draft, guint index);
// Records why something does not run. It removes no candidate.
void draft_leave_out(Draft *draft, const char *name, const char *reason);

// `typed` holds strings as the user gave them.
Draft *draft_of_notebooks(const GPtrArray *typed, const Sources *sources, GError **error);
Draft *draft_of_layers(const GPtrArray *typed, const ProjectNames *project, const Rules *rules, GError **error);
Draft *draft_of_pipeline(const ProjectNames *project, const Rules *rules, GError **error);
// If the order of one of the draft's `steps` is unknown, orders them again as if the project held nothing else. The
// order may have been unknown only because of a notebook that is no step, such as a master beside a single folder.
void draft_settle_order(const Draft *draft, GPtrArray *steps);
