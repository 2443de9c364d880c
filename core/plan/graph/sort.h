// Walks over edges that may form cycles. None of them recurses, since a chain can be thousands long.
#pragma once

#include "plan/candidate.h"

// In each of these, `vertices` are numbered and `edges` (Edge) lie between them.

// The vertices in their present order, except that whatever must go before one is pulled ahead of it.
// If there is a cycle, *cycle (if asked for) gets its vertices, each needing the next, with the first one again at the
// end.
GPtrArray *walk_in_order(const GPtrArray *vertices, const GArray *edges, GPtrArray **cycle);
// Removes those edges of one bond that lie on a cycle.
void walk_break_cycles(const GPtrArray *vertices, GArray *edges, Bond bond);
