// Joins the pages of one job or run, whose long arrays come a hundred elements at a time.
#pragma once

#include "base/json.h"

// Takes the page: the first becomes *whole, and later ones add to it. Returns the token of the next page, which the
// caller owns, or NULL after the last.
char *pages_join(cJSON **whole, cJSON *page);
