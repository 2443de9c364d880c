// Joins the pages of one job or run, whose long arrays come a hundred elements at a time.
#pragma once

#include "api/api.h"

// Takes the page: the first becomes *whole, and later ones add to it. Returns the token of the next page, which the
// caller owns, or NULL after the last.
char *pages_join(cJSON **whole, cJSON *page);
// Waits for `first`, which is a GET of `path`, and then for each of its other pages. Returns them joined.
cJSON *pages_gather(Api *api, const char *path, Call *first, GError **error);
cJSON *pages_get_all(Api *api, const char *path, GError **error);
