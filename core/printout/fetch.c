#include "printout/fetch.h"

#include "api/pages.h"
#include "api/runs.h"
#include "base/error.h"
#include "base/text.h"
#include "printout/page.h"
#include "printout/printout.h"

// A page that lacks results is asked for again so many times, after this pause and then after twice that.
#define MOST_REPEATS 2
#define LAG_PAUSE SECOND
// Of a loop, so many iterations are read: the ones that failed, or else the first.
#define MOST_ITERATIONS 20

// The task itself, or an iteration of it.
typedef struct {
    TaskRun task;
    guint iteration; // from 1; 0 for the task itself
} Part;

struct PrintoutFetch {
    Api *api;
    FetchOptions options;
    GArray *parts; // Part: still to read; the first is under way
    cJSON *printout;
    cJSON *loop; // the pages of a loop's run, so far
    Call *call;
    Millis ask_at;
    int repeats;
    bool was_unanswered;
};

PrintoutFetch *printout_fetch_new(Api *api, const TaskRun *task, FetchOptions options)
{
    PrintoutFetch *fetch = g_new(PrintoutFetch, 1);
    *fetch = (PrintoutFetch){api, options, g_array_new(false, false, sizeof(Part)), printout_new()};
    g_array_append_val(fetch->parts, ((Part){*task}));
    return fetch;
}

void printout_fetch_free(PrintoutFetch *fetch)
{
    call_free(fetch->call);
    cJSON_Delete(fetch->printout);
    cJSON_Delete(fetch->loop);
    g_array_unref(fetch->parts);
    g_free(fetch);
}

static void ask(PrintoutFetch *fetch, const TaskRun *task, const char *page_token)
{
    static const char *const routes[] = {[TASK_NOTEBOOK] = "export", [TASK_LOOP] = "get", [TASK_OTHER] = "get-output"};
    g_autoptr(GString) url = g_string_new("/api/2.2/jobs/runs/");
    g_string_append(url, routes[task->kind]);
    url_add_int(url, "run_id", task->id);
    url_add(url, "page_token", page_token);
    Millis patience = fetch->options.patience;
    // A large page takes the workspace a while to make, and asking again would only start that over.
    Request request = {.url = url->str, .slow = SLOWEST_ANSWER, .deadline = patience ? clock_now() + patience : 0};
    fetch->call = api_start(fetch->api, &request);
}

static void add_cells(PrintoutFetch *fetch, const Part *part, cJSON *from)
{
    cJSON *cells = json_get(from, "cells");
    while (cells->child) {
        cJSON *cell = cJSON_DetachItemViaPointer(cells, cells->child);
        if (part->iteration)
            json_set_int(cell, "iteration", part->iteration);
        cJSON_AddItemToArray(json_get(fetch->printout, "cells"), cell);
    }
}

// False if it is to be asked for again.
static bool take_page(PrintoutFetch *fetch, const Part *part, const cJSON *reply)
{
    const cJSON *view = cJSON_GetArrayItem(json_get(reply, "views"), 0);
    g_autoptr(GError) cause = NULL;
    bool is_complete;
    g_autoptr(cJSON) read = page_read(json_text_or(view, "content", ""), &is_complete, &cause);
    if (!read) {
        printout_note_missing(fetch->printout, cause->message);
        return true;
    }
    if (!is_complete && fetch->options.has_just_ended && fetch->repeats < MOST_REPEATS) {
        fetch->repeats++;
        fetch->ask_at = clock_now() + fetch->repeats * LAG_PAUSE;
        return false;
    }
    if (!is_complete)
        printout_note(fetch->printout, "The workspace has no results yet for some cells.");
    add_cells(fetch, part, read);
    return true;
}

static void take_output(PrintoutFetch *fetch, const Part *part, const cJSON *reply)
{
    g_autoptr(cJSON) read = printout_new();
    printout_add_text(read, json_text(reply, "logs"));
    add_cells(fetch, part, read);
    if (json_true(reply, "logs_truncated"))
        printout_note(fetch->printout, "The workspace has truncated this output.");
    const char *other_run = json_text(reply, "run_job_output.run_id");
    if (other_run)
        printout_note(fetch->printout, "It ran another job: see `databricks-run runs output %s`.", other_run);
}

static guint add_iterations(PrintoutFetch *fetch, bool only_failures)
{
    guint number = 0, wanted = 0;
    const cJSON *iteration;
    cJSON_ArrayForEach (iteration, json_get(fetch->loop, "iterations")) {
        number++;
        Part part = {task_run_of(iteration), number};
        bool has_failed = text_in(run_state(iteration), "FAILED TIMEDOUT");
        if (part.task.kind == TASK_LOOP || (only_failures && !has_failed))
            continue;
        if (wanted++ < MOST_ITERATIONS)
            g_array_append_val(fetch->parts, part);
    }
    return wanted;
}

// False if there are more pages, of which the next has then been asked for. It takes the reply.
static bool take_loop(PrintoutFetch *fetch, const Part *part, cJSON *reply)
{
    g_autofree char *next_page = pages_join(&fetch->loop, reply);
    if (next_page) {
        ask(fetch, &part->task, next_page);
        return false;
    }
    guint count = (guint)cJSON_GetArraySize(json_get(fetch->loop, "iterations"));
    guint failures = count > MOST_ITERATIONS ? add_iterations(fetch, true) : 0;
    if (failures == 0)
        add_iterations(fetch, false);
    if (count > MOST_ITERATIONS)
        printout_note(fetch->printout, "Only %u of the %u iterations are shown: the first%s.", fetch->parts->len - 1,
                      count, failures ? " that failed" : "");
    return true;
}

static void take_failure(PrintoutFetch *fetch, const Part *part, const GError *cause)
{
    // A task of a type that has no output, such as a condition, may be refused the question.
    bool has_none = part->task.kind == TASK_OTHER && call_reply(fetch->call)->status == HTTP_BAD_REQUEST;
    if (!has_none)
        printout_note_missing(fetch->printout, cause->message);
    if (error_is(cause, ERROR_UNREACHABLE)) {
        fetch->was_unanswered = true;
        g_array_set_size(fetch->parts, 1);
    }
}

// Says whether the part is done with.
static bool take_answer(PrintoutFetch *fetch, const Part *part)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) reply = call_json(fetch->call, &cause);
    if (!reply)
        take_failure(fetch, part, cause);
    g_clear_pointer(&fetch->call, call_free);
    if (!reply)
        return true;
    if (part->task.kind == TASK_NOTEBOOK)
        return take_page(fetch, part, reply);
    if (part->task.kind == TASK_LOOP)
        return take_loop(fetch, part, g_steal_pointer(&reply));
    take_output(fetch, part, reply);
    return true;
}

cJSON *printout_fetch_advance(PrintoutFetch *fetch)
{
    while (fetch->parts->len > 0) {
        Part part = g_array_index(fetch->parts, Part, 0);
        if (!fetch->call && loop_due(fetch->api->loop, fetch->ask_at))
            ask(fetch, &part.task, NULL);
        if (!fetch->call || !call_done(fetch->call))
            return NULL;
        if (take_answer(fetch, &part))
            g_array_remove_index(fetch->parts, 0);
    }
    // The page is encoded, so the secrets in it could not be hidden when it arrived.
    printout_hide(fetch->printout, http_secrets(fetch->api->http));
    return g_steal_pointer(&fetch->printout);
}

bool printout_fetch_was_unanswered(const PrintoutFetch *fetch)
{
    return fetch->was_unanswered;
}

cJSON *printout_get(Api *api, const TaskRun *task, GError **error)
{
    g_autoptr(PrintoutFetch) fetch = printout_fetch_new(api, task, (FetchOptions){0});
    while (!loop_interrupted(api->loop, error)) {
        cJSON *printout = printout_fetch_advance(fetch);
        if (printout)
            return printout;
        loop_turn(api->loop);
    }
    return NULL;
}
