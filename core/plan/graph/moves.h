// A move is a wish to run one candidate before another that stands ahead of it. These find them, make them, and tell
// the user about them.
#pragma once

#include "plan/candidate.h"
#include "plan/step.h"

typedef enum {
    MOVE_FOR_DATA,       // the producer writes what the consumer reads
    MOVE_FOR_SCHEMA,     // the producer creates a schema that the consumer uses
    MOVE_FOR_VALUE,      // the producer sets a task value that the consumer reads
    MOVE_FOR_MASTER,     // a master notebook runs the producer first
    MOVE_FOR_DEPENDS_ON, // the consumer is declared to need the producer
} MoveCause;

typedef struct {
    MoveCause cause;
    const Candidate *consumer, *producer;
    bool allowed;            // no number or setting fixes their order, and it is no guess; else it is only reported
    bool guess;              // a part of the table's name is unknown, so they may mean two different tables
    const Access *access;    // the consumer's, for data or a schema
    const Candidate *master; // for a master
} Move;

// In each of these, `moves` holds Move, and `candidates` are numbered.

// Adds the moves that the candidates' sources call for.
void moves_find_producers(const GPtrArray *candidates, GArray *moves);
// If a step cannot be analysed, a master that runs it is the only thing that tells its order. So within each layer the
// steps of such a master are put in its order, unless they are numbered. The masters are looked for among `left_out`.
void moves_follow_masters(GPtrArray *candidates, const GPtrArray *left_out, GArray *moves);
// Adds the moves that declared needs call for, makes all that are allowed and form no cycle, and numbers the candidates
// again. A cycle of declared needs is an error.
bool moves_make(GPtrArray *candidates, GArray *moves, const Rules *rules, GError **error);
// Adds a note for each selected candidate that was moved, and a warning for each that should have been.
void moves_report(const GArray *moves, Plan *plan);
