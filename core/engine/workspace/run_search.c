#include "engine/workspace/run_search.h"

#include "api/job_runs.h"
#include "api/pages.h"
#include "base/error.h"
#include "engine/workspace/repair.h"
#include "engine/workspace/tags.h"

// How far the server's clock may be from the one that timed the submit.
#define CLOCK_SKEW (15 * MINUTE)
// How long a submit may still be on its way, and then missing from the listings, when its sender is gone.
#define SUBMIT_IN_TRANSIT (5 * SECOND)
#define LOOK_EVERY (SECOND / 4)

struct RunSearch {
    Api *api;
    SavedJob *job;
    const Submission *submission;
    Millis began, next_look;
    gint64 job_id;
    // One look goes through the active runs and then the completed ones, since a run can only move that way.
    Pager *listing;
    bool is_among_completed;
    Call *history; // for a repair, this is the look
};

RunSearch *run_search_new(Api *api, SavedJob *job, const Submission *submission)
{
    RunSearch *search = g_new(RunSearch, 1);
    *search = (RunSearch){api, job, submission, clock_now()};
    return search;
}

void run_search_free(RunSearch *search)
{
    pager_free(search->listing);
    call_free(search->history);
    g_free(search);
}

Millis run_search_age(const RunSearch *search)
{
    return clock_now() - search->began;
}

static void start_listing(RunSearch *search, bool completed)
{
    RunFilter filter = {.job_id = search->job_id, .active = !completed, .completed = completed};
    filter.type = search->job_id ? NULL : "SUBMIT_RUN";
    filter.with_tasks = search->job_id != 0;
    if (completed) {
        // Our clock may be off by any amount. If it still is, the server's replies tell by how much.
        Millis server_time = http_server_time(search->api->http);
        Millis offset = server_time ? server_time - clock_epoch() : 0;
        Millis submitted_at = MIN(search->submission->submitted_at, clock_epoch());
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
    g_clear_pointer(&search->history, call_free);
    search->next_look = clock_now() + LOOK_EVERY;
    loop_wake_at(search->api->loop, search->next_look);
}

static bool end_look_in_vain(RunSearch *search, GError **error)
{
    end_look(search);
    return run_search_age(search) <= SUBMIT_IN_TRANSIT || fail(error, ERROR_NOT_FOUND, "its submit never arrived");
}

static bool start_look(RunSearch *search, GError **error)
{
    const Submission *submission = search->submission;
    if (submission->kind == SUBMISSION_REPAIR) {
        g_autofree char *path = repair_history_path(submission->repair);
        search->history = api_start(search->api, &(Request){.url = path});
        return true;
    }
    if (submission->kind == SUBMISSION_JOB_RUN && !search->job_id) {
        if (!saved_job_find(search->job, &search->job_id, error)) {
            end_look(search);
            return false;
        }
        if (!search->job_id)
            return end_look_in_vain(search, error);
    }
    start_listing(search, false);
    return true;
}

static bool advance_listing(RunSearch *search, gint64 *id, GError **error)
{
    while (pager_ready(search->listing)) {
        cJSON *run;
        if (!pager_next(search->listing, &run, error)) {
            end_look(search);
            return false;
        }
        if (run && run_is_of(run, search->submission) && json_int(run, "run_id")) {
            *id = json_int(run, "run_id");
            return true;
        }
        if (!run && search->is_among_completed)
            return end_look_in_vain(search, error);
        if (!run)
            start_listing(search, true);
    }
    return true;
}

static bool take_history(RunSearch *search, gint64 *id, GError **error)
{
    g_autofree char *path = repair_history_path(search->submission->repair);
    g_autoptr(cJSON) run = pages_gather(search->api, path, search->history, error);
    if (!run) {
        end_look(search);
        return false;
    }
    if (!repair_has_begun(search->submission->repair, run))
        return end_look_in_vain(search, error);
    *id = json_int(search->submission->repair, "run_id");
    return true;
}

bool run_search_advance(RunSearch *search, gint64 *id, GError **error)
{
    bool is_looking = search->listing || search->history;
    if (!is_looking && loop_due(search->api->loop, search->next_look) && !start_look(search, error))
        return false;
    if (search->listing)
        return advance_listing(search, id, error);
    if (search->history && call_done(search->history))
        return take_history(search, id, error);
    return true;
}
