// The needs that `depends_on` declares.
#pragma once

#include "plan/listing.h"
#include "plan/vertex.h"

// Sets Vertex.declared, to needs among `vertices`. A need on any other notebook stands for what that one needs.
// Where the listing is `whole`, a glob that matches nothing is an error.
bool declared_resolve(const GPtrArray *vertices, const Rules *rules, const Listing *listing, bool whole,
                      GError **error);
