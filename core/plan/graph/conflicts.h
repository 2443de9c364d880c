// The rules for which notebooks must keep their order: tables, paths, views, schemas and barriers.
#pragma once

#include "plan/candidate.h"

// Edges (Edge) that hold every conflicting pair of vertices in their present order, directly or by way of others.
// They come grouped by `after`, and may repeat.
GArray *conflicts_find(const GPtrArray *vertices);
