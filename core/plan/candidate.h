// A step while it is being planned, and the edges between steps.
#pragma once

#include "notebook/scan.h"
#include "plan/plan.h"
#include "plan/select/words.h"

typedef struct {
    char *name;
    char *barrier, *digest; // as in Step
    GPtrArray *needs;       // Vertex
    Notebook *notebook;     // NULL if it was not read
    Scan *scan;             // likewise
    Stage stage;            // of its top folder or, in a flat project, of its name
    guint position;         // in the order that is being worked on
    guint group;            // as in its Entry
    bool unplaced;
    GPtrArray *declared; // Vertex: its needs, if depends_on declares them; else NULL
    bool selected;
} Vertex;

// Why one step goes before another, from the weakest reason to the strongest.
typedef enum {
    BOND_BARRIER,   // one of them could do anything
    BOND_OVERWRITE, // the later one writes what the earlier one reads
    BOND_SHARED,    // both write it, or a table and a path may be the same thing
    BOND_PRODUCER,  // it writes what the other reads, but stands later as yet
    BOND_DATA,      // the later one reads what the earlier one writes
    BOND_DECLARED,
} Bond;

typedef struct {
    Vertex *before, *after;
    Bond bond;
} Edge;

Vertex *vertex_new(const char *name);
void vertex_free(Vertex *vertex);

// Sets each vertex's position.
void vertices_number(const GPtrArray *vertices);
// Their names (char *, borrowed).
GPtrArray *vertices_names(const GPtrArray *vertices);
// By name: Vertex.
GHashTable *vertices_by_name(const GPtrArray *vertices);
// Puts vertices in the order of their positions, each once.
void vertices_sort_unique(GPtrArray *vertices);
