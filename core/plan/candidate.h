// A candidate is what may become a step: a notebook, with all that planning has found out about it.
#pragma once

#include "notebook/scan.h"

typedef struct {
    char *id;       // of its step; this is what messages show
    char *notebook; // the name in Sources; this is what settings and options match

    // From its name, the settings and the command line.
    guint group;        // only the alphabet orders the candidates of one group, so they may be moved past each other
    bool named;         // spelled out on the command line or in pipeline_order, so it runs whatever it holds
    bool order_unknown; // nothing tells where it goes, which is an error unless it proves not to be a step

    // From its source.
    const Scan *scan;   // NULL if the source was not read
    char *barrier;      // as in Step
    char *unclear_role; // why it can be neither run nor left out without asking; else NULL

    // From the other candidates.
    guint position; // in the order that is being worked on
    // NULL unless depends_on covers it. Else its needs, in sets (GPtrArray of Candidate) that other candidates share.
    GPtrArray *declared_needs;
    bool selected;
} Candidate;

Candidate *candidate_new(const char *notebook);
void candidate_free(Candidate *candidate);

// Sets each candidate's position to its index in the array. Such an array is called numbered.
void candidates_number(const GPtrArray *candidates);
// A multimap from a notebook's name to the candidates that run it.
GHashTable *candidates_by_notebook(const GPtrArray *candidates);
// For sorting and searching arrays of candidates.
int candidates_compare_positions(const void *a, const void *b);
// Puts candidates in the order of their positions, each once.
void candidates_sort_unique(GPtrArray *candidates);
