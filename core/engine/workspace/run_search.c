#include "engine/workspace/run_search.h"

#include "api/job_runs.h"
#include "base/error.h"
#include "engine/workspace/request.h"

// How far the server's clock may be from the one that timed the submit.
#define CLOCK_SKEW (15 * MINUTE)
// How long a submit may still be on its way, and then missing from the listings, when its sender is gone.
#define SUBMIT_IN_TRANSIT (5 * SECOND)
#define LOOK_EVERY (SECOND / 4)

struct RunSearch {
    Api *api;
    char *token;
    Millis submitted_at, began, next_look;
    // One look goes through the active runs and then the completed ones, since a run can only move that way.
    Pager *listing;
    bool is_among_completed;
};

RunSearch *run_search_new(Api *api, const char *token, Millis submitted_at)
{
    RunSearch *search = g_new(RunSearch, 1);
    *search = (RunSearch){api, g_strdup(token), submitted_at, clock_now()};
    return search;
}

void run_search_free(RunSearch *search)
{
    pager_free(search->listing);
    g_free(search->token);
    g_free(search);
}

static void start_listing(RunSearch *search, bool completed)
{
    RunFilter filter = {.type = "SUBMIT_RUN", .active = !completed, .completed = completed};
    if (completed) {
        // Our clock may be off by any amount. If it still is, the server's replies tell by how much.
        Millis server_time = http_server_time(search->api->http);
        Millis offset = server_time ? server_time - clock_epoch() : 0;
        Millis submitted_at = MIN(search->submitted_at, clock_epoch());
        filter.since = MAX(submitted_at + MIN(offset, 0) - CLOCK_SKEW, 0);
        filter.until = submitted_at + MAX(offset, 0) + RETRY_LONG_LIMIT + CLOCK_SKEW;
    }
    pager_free(search->listing);
    search->listing = runs_list(search->api, &filter);
    search->is_among_completed = completed;
}

static void end_look(RunSearch *search)
{
    g_clear_pointer(&search->listing, pager_free);
    search->next_look = clock_now() + LOOK_EVERY;
    loop_wake_at(search->api->loop, search->next_look);
}

bool run_search_advance(RunSearch *search, gint64 *id, GError **error)
{
    if (!search->listing && loop_due(search->api->loop, search->next_look))
        start_listing(search, false);
    while (search->listing && pager_ready(search->listing)) {
        cJSON *run;
        if (!pager_next(search->listing, &run, error)) {
            end_look(search);
            return false;
        }
        if (run && run_is_ours(run, search->token) && json_int(run, "run_id")) {
            *id = json_int(run, "run_id");
            return true;
        }
        if (!run && !search->is_among_completed) {
            start_listing(search, true);
        } else if (!run) {
            end_look(search);
            if (clock_now() - search->began > SUBMIT_IN_TRANSIT)
                return fail(error, ERROR_NOT_FOUND, "its submit never arrived");
        }
    }
    return true;
}
