// Finds our runs in a workspace, by the tag in their names.
#pragma once

#include "api/pager.h"
#include "history/task.h"

typedef struct RunSearch RunSearch;

// Looks for the run that was submitted with a token at about that time.
RunSearch *run_search_new(Api *api, const char *token, Millis submitted_at, Retry retry);
void run_search_free(RunSearch *search);
// Does what is due, without blocking, and sets *id once it is found. ERROR_NOT_FOUND if there is no such run; advancing
// it further then looks again.
bool run_search_advance(RunSearch *search, gint64 *id, GError **error);

// Starts listing what twins_check() needs.
Pager *twins_start_listing(Api *api);
// Refuses the tasks if another run of ours, from any machine, has one of their notebooks under way with the same
// parameters.
bool twins_check(Api *api, Pager *listing, const GPtrArray *tasks, GError **error);
