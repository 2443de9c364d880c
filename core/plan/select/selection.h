// What the user asked to run.
#pragma once

#include "base/json.h"

// The arrays hold strings as typed, and are never NULL.
typedef struct {
    GPtrArray *notebooks, *layers;
    bool pipeline;
    GPtrArray *select, *exclude;
    bool with_upstream;     // also work out what the selection needs from the rest of the project
    const char *job;        // the declared job that these choose from, or NULL: its key, its name, or its file
    const cJSON *variables; // --var, or NULL
    const char *each;       // the key of --each, or NULL
} Selection;

// A selector such as "+gold/revenue" without its marks, which say whether to add what it needs and what follows from
// it.
char *selector_split(const char *typed, bool *upstream, bool *downstream);

// Whether planning needs the whole folder listed. If not, Sources.names need only hold those of
// selection_candidates() that exist.
bool selection_needs_listing(const Selection *selection);
// The names that the notebooks typed may stand for, such as "bronze/load" for "./bronze/load.py". `root` may be NULL.
GPtrArray *selection_candidates(const Selection *selection, const char *root);
