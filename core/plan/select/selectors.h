// --select and --exclude.
#pragma once

#include "plan/graph/graph.h"
#include "plan/select/draft.h"
#include "plan/select/selection.h"

// Marks the candidates that --select spells out as named, so that they run whatever they hold.
void selectors_mark_named(const Selection *selection, const ProjectNames *project, Draft *draft);
// Removes the candidates whose names the options rule out, for a draft that will have no graph.
void selectors_drop_unmatched(const Selection *selection, const ProjectNames *project, Draft *draft);
// Clears Candidate.selected where the options say so, and records in the draft what --exclude leaves out. The graph is
// that of the numbered `candidates`. A pattern that matches nothing is an error.
bool selectors_apply(const Selection *selection, const ProjectNames *project, Draft *draft, const GPtrArray *candidates,
                     const Graph *graph, GError **error);
