#include "engine/observation.h"

void run_init(Run *run, const Submission *submission)
{
    *run = (Run){
        .submission = submission,
        .id = submission->run_id,
        .url = g_strdup(submission->url),
        .began = clock_now(),
        .steps = g_new0(Observation, submission->attempts->len),
    };
    for (guint i = 0; i < submission->attempts->len; i++) {
        const Attempt *attempt = submission->attempts->pdata[i];
        run->steps[i].outcome = attempt->outcome;
        if (status_is_open(attempt->outcome.status))
            run->steps[i].outcome.status = STATUS_SUBMITTED;
    }
}

void run_clear(Run *run)
{
    for (guint i = 0; i < run->submission->attempts->len; i++) {
        output_clear(&run->steps[i].output);
        g_free(run->steps[i].waiting);
    }
    g_free(run->steps);
    g_free(run->url);
    g_clear_error(&run->error);
}

void run_finish(Run *run, RunState state, GError *error)
{
    run->state = state;
    g_clear_error(&run->error);
    run->error = error;
}

bool run_is_finished(const Run *run)
{
    return run->state != RUN_UNSEEN && run->state != RUN_ACTIVE;
}
