// Finds the run of a submission without a reply to go by: by the tag that it carries, or for a repair in the run's
// history.
#pragma once

#include "engine/workspace/saved_job.h"
#include "history/attempt.h"

typedef struct RunSearch RunSearch;

// It borrows all three.
RunSearch *run_search_new(Api *api, SavedJob *job, const Submission *submission);
void run_search_free(RunSearch *search);
// Does what is due, and sets *id once the run is found. It waits only to find the saved job. ERROR_NOT_FOUND if there
// is no such run; advancing it further then looks again.
bool run_search_advance(RunSearch *search, gint64 *id, GError **error);
// How long it has been going.
Millis run_search_age(const RunSearch *search);
