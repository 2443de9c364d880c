// The needs that `depends_on` declares.
#pragma once

#include "plan/graph/graph.h"
#include "plan/select/names.h"
#include "settings/settings.h"

// Sets the `declared_needs` of the numbered candidates, to needs among them. A need on any other notebook stands for
// what that one needs. If the project is `fully_listed`, a glob that matches nothing is an error.
bool depends_on_resolve(const GPtrArray *candidates, const Rules *rules, const ProjectNames *project, bool fully_listed,
                        GError **error);
// Adds an edge for each declared need, or one from a join for a large set of them.
void depends_on_add_edges(Graph *graph, const GPtrArray *candidates);
