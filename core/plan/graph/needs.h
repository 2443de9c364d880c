// Turns conflicts and declarations into each step's needs.
#pragma once

#include "plan/candidate.h"

// Sets Vertex.needs. The vertices are numbered, and their declared needs come before them.
void graph_link(const GPtrArray *vertices);
// Given marks by position, also marks all that the marked vertices need, or all that follows from them.
void graph_mark_upstream(const GPtrArray *vertices, bool *marks);
void graph_mark_downstream(const GPtrArray *vertices, bool *marks);
