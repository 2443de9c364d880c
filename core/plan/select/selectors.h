// --select and --exclude.
#pragma once

#include "plan/candidate.h"
#include "plan/select/draft.h"

// Marks the entries that --select spells out as named, so that they run whatever they hold.
void select_name_entries(const Selection *selection, const Listing *listing, Lineup *lineup);
// Clears Vertex.selected where the options say so, and lists what --exclude removes in the lineup's `left_out`.
// The vertices are linked. A pattern that matches nothing is an error.
bool select_narrow(const Selection *selection, const GPtrArray *vertices, const Listing *listing, Lineup *lineup,
                   GError **error);
