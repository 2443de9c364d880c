// The needs that `depends_on` declares.
#pragma once

#include "plan/candidate.h"
#include "plan/select/names.h"

// Sets Vertex.declared, to needs among `vertices`. A need on any other notebook stands for what that one needs.
// Where the listing is `whole`, a glob that matches nothing is an error.
bool declared_resolve(const GPtrArray *vertices, const Rules *rules, const Listing *listing, bool whole,
                      GError **error);
