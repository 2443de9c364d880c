// A step's id, such as "bronze/ingest[table=orders]", where a notebook or a glob may stand too.
#pragma once

#include "plan/candidate.h"
#include "plan/select/names.h"

typedef struct {
    char *notebooks;    // the name or glob
    const char *suffix; // "[table=orders]", within the text that was split; "" for all of a notebook's steps
} StepPattern;

// A notebook of the `project`, which may be NULL, keeps its whole name even if that looks like an id.
StepPattern step_pattern_split(const char *text, const ProjectNames *project);
void step_pattern_clear(StepPattern *pattern);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StepPattern, step_pattern_clear)

// Appends to `found` the candidates of a notebook that have the suffix, and says whether there were any.
bool steps_collect(GHashTable *by_notebook, const char *notebook, const char *suffix, GPtrArray *found);
// Fails if the notebooks (char *) are among the candidates, but none of their steps has the suffix. `origin` is where
// it was written.
bool steps_check_suffix(GHashTable *by_notebook, const GPtrArray *notebooks, const char *suffix, const char *origin,
                        GError **error);
// The error for a suffix that none of a notebook's steps has, given their `ids` (char *). Always false.
bool steps_fail_unknown(const char *notebook, const char *suffix, const GPtrArray *ids, GError **error);
