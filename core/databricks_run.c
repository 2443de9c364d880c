#include "databricks_run.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "history/describe.h"
#include "run/run.h"

#include <signal.h>

struct DatabricksRun {
    User user; // first, so that its functions can find the rest
    Loop *loop;
    Settings *settings;
    cJSON *parameters;
    int jobs;
    DatabricksRunCallback callback;
    void *data;
    char *error, *report;
};

static void tell(User *user, Tone tone, const char *text)
{
    DatabricksRun *run = (DatabricksRun *)user;
    if (run->callback && tone != TONE_TRACE)
        run->callback(&(DatabricksRunEvent){DATABRICKS_RUN_EVENT_MESSAGE, .message = text}, run->data);
}

static void pass_on(const DatabricksRun *run, DatabricksRunEventKind kind, const Attempt *attempt)
{
    DatabricksRunEvent event = {
        .kind = kind,
        .notebook = attempt->step->id,
        .status = status_name(attempt->outcome.status),
        .run_id = attempt->run_id,
        .url = attempt->url,
        .duration_ms = attempt->outcome.duration,
        .result = attempt->output.result,
        .message = attempt->output.error,
    };
    if (run->callback)
        run->callback(&event, run->data);
}

static void observe(void *self, Event event, const Invocation *invocation, const Attempt *attempt)
{
    static const DatabricksRunEventKind kinds[] = {
        [EVENT_STARTED] = DATABRICKS_RUN_EVENT_STARTED,
        [EVENT_RETRYING] = DATABRICKS_RUN_EVENT_RETRYING,
        [EVENT_FINISHED] = DATABRICKS_RUN_EVENT_FINISHED,
    };
    if (attempt)
        pass_on(self, kinds[event], attempt);
    else if (event == EVENT_PLANNED)
        FOR_EACH (const Attempt, planned, invocation->attempts)
            pass_on(self, DATABRICKS_RUN_EVENT_PLANNED, planned);
}

DatabricksRun *databricks_run_open(const char *project, const char *environment, char **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Settings) settings = settings_load(project, environment, &cause);
    if (!settings || !settings_require_env(settings, &cause)) {
        if (error)
            *error = g_steal_pointer(&cause->message);
        return NULL;
    }
    DatabricksRun *run = g_new(DatabricksRun, 1);
    *run = (DatabricksRun){{tell}, loop_new(), g_steal_pointer(&settings), cJSON_CreateObject()};
    return run;
}

void databricks_run_close(DatabricksRun *run)
{
    if (!run)
        return;
    loop_free(run->loop);
    settings_free(run->settings);
    cJSON_Delete(run->parameters);
    g_free(run->error);
    g_free(run->report);
    g_free(run);
}

void databricks_run_set_parameter(DatabricksRun *run, const char *key, const char *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(run->parameters, key);
    if (value)
        cJSON_AddStringToObject(run->parameters, key, value);
}

void databricks_run_set_jobs(DatabricksRun *run, int jobs)
{
    run->jobs = MAX(jobs, 0);
}

void databricks_run_set_callback(DatabricksRun *run, DatabricksRunCallback callback, void *data)
{
    run->callback = callback;
    run->data = data;
}

typedef enum { SCOPE_NOTEBOOK, SCOPE_LAYER, SCOPE_PIPELINE } Scope;

static DatabricksRunResult run_scope(DatabricksRun *run, Scope scope, const char *name)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new(), named = g_ptr_array_new();
    if (name)
        g_ptr_array_add(named, (char *)name);
    RunOptions options = {
        .selection.notebooks = scope == SCOPE_NOTEBOOK ? named : none,
        .selection.layers = scope == SCOPE_LAYER ? named : none,
        .selection.pipeline = scope == SCOPE_PIPELINE,
        .selection.select = none,
        .selection.exclude = none,
        .overrides = {run->parameters, .timeout = -1, .retries = -1},
        .jobs = run->jobs,
    };
    g_autoptr(Invocation) invocation = invocation_new();
    g_autoptr(GError) error = NULL;
    run_selection(&(Context){run->loop, &run->user, run->settings, observe, run}, &options, invocation, &error);
    while (loop_interrupted(run->loop, NULL))
        loop_acknowledge(run->loop);

    g_autoptr(cJSON) document = invocation_describe(invocation);
    g_free(run->report);
    run->report = json_print(document);
    text_assign(&run->error, invocation->error);
    return (DatabricksRunResult)error_exit_code(error, SIGINT);
}

DatabricksRunResult databricks_run_notebook(DatabricksRun *run, const char *notebook)
{
    return run_scope(run, SCOPE_NOTEBOOK, notebook);
}

DatabricksRunResult databricks_run_layer(DatabricksRun *run, const char *layer)
{
    return run_scope(run, SCOPE_LAYER, layer);
}

DatabricksRunResult databricks_run_pipeline(DatabricksRun *run)
{
    return run_scope(run, SCOPE_PIPELINE, NULL);
}

void databricks_run_cancel(DatabricksRun *run)
{
    loop_interrupt(run->loop);
}

const char *databricks_run_error(const DatabricksRun *run)
{
    return run->error;
}

const char *databricks_run_report(const DatabricksRun *run)
{
    return run->report;
}
