// Reads the page that runs/export gives for a notebook. Its format is not documented.
#pragma once

#include "base/json.h"

// The printout of the cells that ran. *is_complete says whether all of those have their results, which can lag behind
// the run's end.
cJSON *page_read(const char *page, bool *is_complete, GError **error);
