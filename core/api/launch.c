#include "api/launch.h"

#include "base/error.h"

// Lets a request that is in flight finish, for a few seconds or until a second interruption.
static void await_answer(Loop *loop, Call *call)
{
    call_stop_retrying(call);
    loop_acknowledge(loop);
    calls_wait_at_most(&call, 1, INTERRUPTION_GRACE);
    loop_interrupt(loop); // the caller has yet to act on the first one
}

bool launch_call(Api *api, Call *call, const char *check, GError **error)
{
    call_wait(call, NULL);
    bool interrupted = loop_interrupted(api->loop, NULL);
    if (interrupted)
        await_answer(api->loop, call);
    g_autoptr(GError) cause = NULL;
    if (call_wait(call, &cause))
        return true;
    bool had_no_effect = call_done(call) && !call_in_doubt(call);
    if (had_no_effect && interrupted)
        return fail(error, ERROR_INTERRUPTED, "interrupted; nothing was done");
    if (had_no_effect)
        return fail_with(error, &cause);
    if (interrupted)
        return fail(error, ERROR_INTERRUPTED,
                    "interrupted, but the request may have arrived: its outcome is unknown.\n%s", check);
    if (!error_is(cause, ERROR_UNKNOWN)) // which says so already
        error_append(&cause, "The request may have arrived: its outcome is unknown.");
    return fail(error, ERROR_UNKNOWN, "%s\n%s", cause->message, check);
}

cJSON *launch(Api *api, const Request *request, const char *id, const char *check, GError **error)
{
    Request starting = *request;
    starting.retry = RETRY_LONG_ONCE_REACHED;
    g_autoptr(Call) call = api_start(api, &starting);
    if (!launch_call(api, call, check, error))
        return NULL;
    g_autoptr(cJSON) reply = call_json(call, error);
    if (id && !json_text_or(reply, id, NULL))
        return fail_null(error, ERROR_UNKNOWN, "the reply has no %s, so the outcome is unknown.\n%s", id, check);
    return g_steal_pointer(&reply);
}

bool launch_stop(Api *api, const char *path, const cJSON *body, GError **error)
{
    g_autoptr(cJSON) empty = cJSON_CreateObject();
    Request request = {"POST", path, .json = body ? body : empty, .resend_safe = true};
    g_autoptr(cJSON) reply = launch(api, &request, NULL, "It may still be running: repeat the command.", error);
    return reply != NULL;
}

typedef struct {
    User *user;
    const char *what;
    const char *(*state)(const cJSON *);
    Millis began;
} FollowProgress;

static void show_progress(const cJSON *status, void *self)
{
    const FollowProgress *progress = self;
    g_autofree char *time = format_duration(clock_now() - progress->began);
    user_status(progress->user, "%s (%s): %s", progress->state(status), time, progress->what);
}

bool launch_follow(Api *api, const Work *work, const char *what, const char *(*state)(const cJSON *), Millis timeout,
                   cJSON **status, GError **error)
{
    FollowProgress progress = {api->user, what, state, clock_now()};
    cJSON *last = follow(api, work, what, timeout, show_progress, &progress, error);
    user_clear_status(api->user);
    if (!last)
        return false;
    cJSON_Delete(*status);
    *status = last;
    return true;
}

bool fail_after_launch(GError **error)
{
    if (error && !error_is(*error, ERROR_INTERRUPTED) && !error_is(*error, ERROR_UNKNOWN))
        (*error)->code = error_is(*error, ERROR_UNREACHABLE) ? ERROR_UNKNOWN : ERROR_FAILED;
    return false;
}
