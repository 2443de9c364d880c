// Finds a run that we submitted without learning its id, by the tag in its name.
#pragma once

#include "api/api.h"

typedef struct RunSearch RunSearch;

// Looks for the run that was submitted with a token at about that time.
RunSearch *run_search_new(Api *api, const char *token, Millis submitted_at);
void run_search_free(RunSearch *search);
// Does what is due, without blocking, and sets *id once it is found. ERROR_NOT_FOUND if there is no such run; advancing
// it further then looks again.
bool run_search_advance(RunSearch *search, gint64 *id, GError **error);
