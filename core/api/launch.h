// Starting work and waiting for it, so that nothing runs twice and nothing is left running unannounced.
#pragma once

#include "api/follow.h"

// Sends a request that starts or changes something. If it may have arrived unanswered, the error (ERROR_UNKNOWN or
// ERROR_INTERRUPTED) ends with `check`, which tells the user how to find out. An interruption waits briefly for the
// answer; if that comes, the call succeeds with the interruption still pending, and following the work cancels it.
bool launch_call(Api *api, Call *call, const char *check, GError **error);
// The same for a request with a JSON reply, whose member `id`, unless NULL, must name what was started. It is tried
// as RETRY_LONG_ONCE_REACHED.
cJSON *launch(Api *api, const Request *request, const char *id, const char *check, GError **error);
// Asks for work to be stopped, which does no harm twice, without waiting for it to end. `body` may be NULL.
bool launch_stop(Api *api, const char *path, const cJSON *body, GError **error);

// follow(), showing the work's state and the time so far. Once it has ended, its last status replaces *status.
bool launch_follow(Api *api, const Work *work, const char *what, const char *(*state)(const cJSON *), Millis timeout,
                   cJSON **status, GError **error);

// Once work has started, no error may say that nothing ran. Changes the code of one that would. Always false.
bool fail_after_launch(GError **error);
