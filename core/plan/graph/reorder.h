// Moves notebooks ahead of those that need them: producers within a layer, and declared needs anywhere.
#pragma once

#include "plan/candidate.h"

// A notebook that stood before one that it needs.
typedef struct {
    Vertex *reader, *producer;
    const Access *access; // what it reads; NULL if there is another reason
    bool movable;         // no number or setting fixes their order
    bool guess;           // a qualifier is unknown, so they may be two tables; never movable
    const Vertex *master; // one that runs them the other way round, or NULL
    const char *schema;   // one that it uses and the other creates, or NULL
} Inversion;

// Where a step cannot be analysed, a master that was left out is all that knows its place. So such a master's steps
// take its order within each layer, unless they are numbered. `all` holds the steps and what was left out.
void inversions_follow_masters(GPtrArray *steps, const GPtrArray *all, GArray *inversions);
// Adds the inversions (Inversion) among numbered vertices that reading their sources shows.
void inversions_find(const GPtrArray *vertices, GArray *inversions);
// Adds those of the declared needs, and mends the movable ones unless they form a cycle. The vertices are numbered
// anew. A cycle of declared needs is an error.
bool inversions_mend(GPtrArray *vertices, GArray *inversions, const Rules *rules, GError **error);
// Adds a note for each selected notebook that was moved, and a warning for each that should have been.
void inversions_report(const GArray *inversions, Plan *plan);
