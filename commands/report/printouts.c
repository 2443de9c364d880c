#include "report/printouts.h"

#include "base/each.h"
#include "cli/signals.h"
#include "printout/fetch.h"
#include "printout/printout.h"
#include "settings/secrets.h"

// Far fewer than the requests that may be in flight, so that submits and polls always have room.
#define MOST_AT_ONCE 6
// A test's fast clock shortens it only so far that a busy machine still answers in time.
#define PATIENCE MAX(20 * SECOND, clock_from_wall(5 * SECOND))

typedef struct {
    Attempt *attempt;
    PrintoutFetch *fetch;
} Wanted;

struct Printouts {
    Api *api;
    gsize kept;
    GPtrArray *wanted;   // Wanted: the first few are under way
    bool was_unanswered; // the latest fetch to end
};

static void wanted_free(Wanted *wanted)
{
    g_clear_pointer(&wanted->fetch, printout_fetch_free);
    g_free(wanted);
}

Printouts *printouts_new(Api *api, gsize kept)
{
    Printouts *printouts = g_new(Printouts, 1);
    *printouts = (Printouts){api, kept, g_ptr_array_new_with_free_func((GDestroyNotify)wanted_free)};
    return printouts;
}

void printouts_free(Printouts *printouts)
{
    g_ptr_array_unref(printouts->wanted);
    g_free(printouts);
}

// It takes the printout.
static void deliver(const Printouts *printouts, Attempt *attempt, cJSON *printout)
{
    g_autoptr(GPtrArray) secrets = g_ptr_array_new_with_free_func(g_free);
    secrets_add_parameters(secrets, step_parameters(attempt->step));
    printout_hide(printout, secrets);
    if (printouts->kept)
        printout_trim(printout, printouts->kept);
    cJSON_Delete(attempt->output.printout);
    attempt->output.printout = printout;
}

void printouts_ask(Printouts *printouts, Attempt *attempt)
{
    if (attempt->output.printed) {
        cJSON *printout = printout_new();
        printout_add_text(printout, attempt->output.printed);
        deliver(printouts, attempt, printout);
    }
    if (!printouts->api || !attempt->outcome.task.id || signals_first())
        return;
    Wanted wanted = {attempt};
    // A failure is what the user is waiting to read.
    int place = status_is_failure(attempt->outcome.status) ? (int)MIN(printouts->wanted->len, MOST_AT_ONCE) : -1;
    g_ptr_array_insert(printouts->wanted, place, g_memdup2(&wanted, sizeof wanted));
    loop_wake_at(printouts->api->loop, 0);
}

bool printouts_is_coming(const Printouts *printouts, const Attempt *attempt)
{
    FOR_EACH (const Wanted, wanted, printouts->wanted)
        if (wanted->attempt == attempt)
            return true;
    return false;
}

bool printouts_advance(Printouts *printouts)
{
    guint before = printouts->wanted->len;
    for (guint i = 0; i < MIN(printouts->wanted->len, MOST_AT_ONCE);) {
        Wanted *wanted = printouts->wanted->pdata[i];
        FetchOptions options = {.has_just_ended = true, .patience = PATIENCE};
        if (!wanted->fetch)
            wanted->fetch = printout_fetch_new(printouts->api, &wanted->attempt->outcome.task, options);
        cJSON *printout = printout_fetch_advance(wanted->fetch);
        if (!printout) {
            i++;
            continue;
        }
        printouts->was_unanswered = printout_fetch_was_unanswered(wanted->fetch);
        deliver(printouts, wanted->attempt, printout);
        g_ptr_array_remove_index(printouts->wanted, i);
    }
    return printouts->wanted->len < before;
}

void printouts_wait(Printouts *printouts)
{
    Millis answered_at = clock_now();
    while (printouts->wanted->len > 0 && !signals_first()) {
        Loop *loop = printouts->api->loop;
        if (printouts_advance(printouts) && !printouts->was_unanswered)
            answered_at = clock_now();
        if (printouts->wanted->len == 0 || loop_due(loop, answered_at + PATIENCE))
            break;
        user_status(printouts->api->user, "Fetching output: %u to go", printouts->wanted->len);
        loop_turn(loop);
    }
    FOR_EACH (const Wanted, wanted, printouts->wanted) {
        cJSON *printout = printout_new();
        printout_note_missing(printout, "it was not waited for, but `databricks-run logs` may have it");
        deliver(printouts, wanted->attempt, printout);
    }
    g_ptr_array_set_size(printouts->wanted, 0);
}
