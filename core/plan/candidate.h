// A candidate is what may become a step: a notebook, with all that planning has found out about it.
#pragma once

#include "plan/step.h"
#include "scan/scan.h"

typedef struct {
    char *id;       // of its step; this is what messages show
    char *notebook; // the name in Sources; this is what settings and options match

    // From its name, the settings and the command line.
    guint group;        // only the alphabet orders the candidates of one group, so they may be moved past each other
    bool named;         // spelled out on the command line or in pipeline_order, so it runs whatever it holds
    bool order_unknown; // nothing tells where it goes, which is an error unless it proves not to be a step

    // From for_each.
    cJSON *values;        // the parameters that its id shows; NULL if there are none
    bool named_alone;     // the command line gave its id, so the notebook's other steps may be no candidates
    GError *bad_for_each; // to be reported if it is selected in the end

    // From its settings and its source.
    char *task_key;         // the one that the settings give it, or NULL
    GPtrArray *value_needs; // ValueNeed; NULL if it reads nothing of any task
    const Scan *scan;       // NULL if the source was not read
    char *barrier;          // as in Step
    char *unclear_role;     // why it can be neither run nor left out without asking; else NULL

    // From the other candidates.
    guint position; // in the order that is being worked on
    // NULL unless depends_on covers it. Else its needs, in sets (GPtrArray of Candidate) that other candidates share.
    GPtrArray *declared_needs;
    bool selected;
    Step *step; // once it is in the plan
} Candidate;

// Something that a candidate reads of a task of its run, in its code or through a parameter.
typedef struct {
    char *task_key;     // NULL if unknown
    char *name;         // of the task value; "" if unknown, and NULL for anything else, such as the task's run id
    char *origin;       // "line 3", or "the parameter day"
    bool caught;        // the notebook copes if the task is not in the run
    GPtrArray *setters; // Candidate: those that the key may stand for, which should be exactly one
} ValueNeed;

Candidate *candidate_new(const char *notebook);
void candidate_free(Candidate *candidate);
// What follows the notebook's name in its id: "[table=orders]", or "".
const char *candidate_suffix(const Candidate *candidate);
// It copies the texts.
void candidate_add_value_need(Candidate *candidate, const char *task_key, const char *name, const char *origin,
                              bool caught);
// Whether it is seen to set a task value of this name, where "" stands for any.
bool candidate_sets_value(const Candidate *candidate, const char *name);

// Sets each candidate's position to its index in the array. Such an array is called numbered.
void candidates_number(const GPtrArray *candidates);
// A multimap from a notebook's name to the candidates that run it.
GHashTable *candidates_by_notebook(const GPtrArray *candidates);
// For sorting and searching arrays of candidates.
int candidates_compare_positions(const void *a, const void *b);
// Puts candidates in the order of their positions, each once.
void candidates_sort_unique(GPtrArray *candidates);
