// Walks through a listing, item by item, whatever its pages.
#pragma once

#include "api/api.h"

typedef struct Pager Pager;

// Requests the first page at once. `array` is the reply's member that holds the items. Later pages add `page_token` to
// `next_path`, or to `path` if that is NULL.
Pager *pager_new(Api *api, const char *path, const char *array, const char *next_path);
// The same, for a listing that is worth more than RETRY_BRIEFLY.
Pager *pager_new_retrying(Api *api, const char *path, const char *array, const char *next_path, Retry retry);
void pager_free(Pager *pager);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pager, pager_free)

// Whether pager_next() would return without waiting.
bool pager_ready(Pager *pager);
// Sets *item, valid until the next call, or to NULL after the last one.
bool pager_next(Pager *pager, cJSON **item, GError **error);
// All the remaining items, as one array.
cJSON *pager_all(Pager *pager, GError **error);
