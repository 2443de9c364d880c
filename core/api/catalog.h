// Unity Catalog's listings.
#pragma once

#include "api/pager.h"

// `kind` is "catalogs", "schemas" (with a catalog), or "tables" or "volumes" (with both).
Pager *catalog_list(Api *api, const char *kind, const char *catalog, const char *schema);
