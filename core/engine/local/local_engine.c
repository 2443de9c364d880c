#include "engine/local/local_engine.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "engine/local/declared_task.h"
#include "engine/local/folder.h"
#include "engine/local/runner.h"
#include "engine/local/scrub.h"
#include "project/local_sources.h"
#include "settings/secrets.h"

#define TASK_VALUES "values"

typedef struct {
    Engine engine;
    Loop *loop;
    User *user;
    const Settings *settings;
    GPtrArray *secrets;     // char *: hidden in what notebooks return
    const DeclaredJob *job; // NULL for a folder
    Assembly *assembly;
    Sources *sources; // a folder's
    Runner *runner;
} LocalEngine;

typedef struct {
    Run run;
    const Invocation *invocation;
    Process *process;
    Sending sending;
} LocalRun;

static Sources *load(Engine *engine, Selection *selection G_GNUC_UNUSED, bool will_deploy G_GNUC_UNUSED, GError **error)
{
    LocalEngine *self = (LocalEngine *)engine;
    self->assembly = assembly_new(self->settings, error);
    if (!self->assembly)
        return NULL;
    // It only gives absolute notebook paths a meaning, so this engine can do without.
    g_autofree char *root = settings_workspace_path(self->settings, NULL, NULL);
    self->sources = assembly_sources(self->assembly, root, NULL, error);
    return self->sources;
}

static void use_job(Engine *engine, const DeclaredJob *job)
{
    ((LocalEngine *)engine)->job = job;
}

static cJSON *choose_compute(Engine *engine, const GPtrArray *steps, GError **error)
{
    LocalEngine *self = (LocalEngine *)engine;
    if (self->job && !declared_tasks_check(self->job, steps, error))
        return NULL;
    g_autofree char *python = runner_find_python(error);
    if (!python)
        return NULL;
    cJSON *compute = cJSON_CreateObject();
    json_set_text(compute, "id", "local");
    json_set_text(compute, "name", python);
    return compute;
}

static void prune_task_values(const Storage *storage)
{
    g_autofree char *folder = g_build_filename(storage->local, TASK_VALUES, NULL);
    g_autoptr(GPtrArray) invocations = folder_list(folder);
    FOR_EACH (const Subfolder, invocation, invocations)
        if (invocation->age > RESUMABLE_SECONDS)
            folder_discard(invocation->path);
}

static bool get_ready(Engine *engine, const Sources *sources, GError **error)
{
    LocalEngine *self = (LocalEngine *)engine;
    if (self->job) {
        g_autoptr(GPtrArray) files = declared_job_files(self->job, error);
        self->assembly = files ? assembly_of_files(self->job->sync_root, files, error) : NULL;
    }
    self->runner = self->assembly ? runner_new(self->settings, self->assembly, sources_top(sources), error) : NULL;
    if (!self->runner)
        return false;
    const Storage *storage = &self->runner->storage;
    prune_task_values(storage);
    user_tell(self->user, TONE_NOTE, "Running on this machine, with the data in %s",
              self->job || settings_moved_here(self->settings) ? storage->local : storage->data);
    return true;
}

static Run *open_run(Engine *engine, const Invocation *invocation, const Submission *submission, Sending sending)
{
    LocalEngine *self = (LocalEngine *)engine;
    LocalRun *local = g_new(LocalRun, 1);
    run_init(&local->run, submission);
    local->process = process_find(settings_root(self->settings), submission->token);
    local->invocation = invocation;
    local->sending = sending;
    return &local->run;
}

static void describe_notebook(const LocalEngine *self, const Step *step, cJSON *job)
{
    g_autofree char *name = sources_name_in_deploy(self->sources, step->notebook);
    json_set_text(job, "notebook", name);
    if (!streq(sources_top(self->sources), "/"))
        json_set_text(job, "root", sources_top(self->sources));
    json_merge(json_set(job, "parameters", cJSON_CreateObject()), step_parameters(step));
    json_set_int(job, "timeout_ms", clock_to_wall(step->timeout));
}

static cJSON *describe_job(const LocalEngine *self, const LocalRun *local, const Step *step)
{
    cJSON *job = runner_describe_job(self->runner, local->process);
    g_autofree char *values =
        g_strdup_printf("%s/" TASK_VALUES "/%s/%u", self->runner->storage.local, local->invocation->id, step->round);
    json_set_text(job, "values", values);
    json_set_text(job, "task_key", step->task_key);
    if (self->job)
        declared_task_describe(self->job, local->invocation, step, job);
    else
        describe_notebook(self, step, job);
    return job;
}

// A local run has only one.
static const Step *step_of(const Run *run)
{
    return submission_first_step(run->submission);
}

// For a run that has no process: starts one, if that is what is wanted.
static void start_or_finish(LocalEngine *self, LocalRun *local)
{
    Run *run = &local->run;
    const Step *step = step_of(run);
    GError *error = NULL;
    if (run->url && !folder_has(local->process->folder, "lock")) {
        g_set_error(&error, ERROR_DOMAIN, ERROR_UNKNOWN, "%s was started, but its outcome was removed with %s",
                    step->id, local->process->folder);
        run_finish(run, RUN_LOST, error);
    } else if (run->stop || local->sending == SEND_NEVER) {
        run_finish(run, RUN_MISSING, g_error_new(ERROR_DOMAIN, ERROR_NOT_FOUND, "%s was never started", step->id));
    } else {
        g_autoptr(cJSON) job = describe_job(self, local, step);
        if (!process_start(local->process, &self->runner->launcher, job, &error))
            run_finish(run, RUN_REFUSED, error);
        loop_wake_at(self->loop, clock_now());
    }
}

static void note_started(LocalRun *local)
{
    Run *run = &local->run;
    run->state = RUN_ACTIVE;
    run->seen_at = clock_now();
    if (!run->url)
        run->url = g_filename_to_uri(local->process->log, NULL, NULL);
    run->steps[0].outcome.started_at = run->submission->submitted_at;
}

static void hide_secrets(const GPtrArray *secrets, Output *output)
{
    char **texts[] = {&output->result, &output->error, &output->trace, &output->printed};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *exposed = *texts[i];
        *texts[i] = secrets_hide_known(secrets, exposed);
    }
}

static void *copy_text(const void *text, void *data G_GNUC_UNUSED)
{
    return g_strdup(text);
}

static void collect(const LocalEngine *self, LocalRun *local)
{
    g_autoptr(GPtrArray) secrets = g_ptr_array_copy(self->secrets, copy_text, NULL);
    const Step *step = step_of(&local->run);
    secrets_add_parameters(secrets, step_parameters(step));
    if (step->declaration) {
        secrets_add_parameters(secrets, step->declaration->job_parameters);
        secrets_add_parameters(secrets, step->declaration->widgets);
    }
    Observation *seen = &local->run.steps[0];
    // A process that leaves an outcome replaces this with its own measure.
    seen->outcome.duration = clock_from_wall(MAX(clock_epoch() - seen->outcome.started_at, 0));
    process_collect(local->process, &seen->outcome, &seen->output);
    hide_secrets(secrets, &seen->output);
    g_autoptr(GError) error = NULL;
    if (!scrub_run(local->process, secrets, &error))
        user_tell(self->user, TONE_WARNING, "a secret may be left in %s: %s", local->process->folder, error->message);
    run_finish(&local->run, RUN_ENDED, NULL);
}

static void poll_run(Engine *engine, Run *run)
{
    LocalEngine *self = (LocalEngine *)engine;
    LocalRun *local = (LocalRun *)run;
    switch (process_state(local->process, self->loop)) {
    case PROCESS_ABSENT:
        start_or_finish(self, local);
        break;
    case PROCESS_RUNNING:
        note_started(local);
        if (run->stop) {
            process_stop(local->process, run->stop, self->loop);
            run->stop_was_heard = true;
        }
        break;
    case PROCESS_ENDED:
        note_started(local);
        collect(self, local);
        break;
    }
}

static void close_run(Engine *engine G_GNUC_UNUSED, Run *run)
{
    LocalRun *local = (LocalRun *)run;
    process_free(local->process);
    run_clear(run);
    g_free(local);
}

static void free_engine(Engine *engine)
{
    LocalEngine *self = (LocalEngine *)engine;
    g_clear_pointer(&self->runner, runner_free);
    sources_free(self->sources);
    g_clear_pointer(&self->assembly, assembly_free);
    g_ptr_array_unref(self->secrets);
    g_free(engine->host);
    g_free(self);
}

Engine *local_engine_new(Loop *loop, User *user, const Settings *settings, const EngineOptions *options)
{
    LocalEngine *self = g_new(LocalEngine, 1);
    *self = (LocalEngine){.loop = loop, .user = user, .settings = settings};
    self->secrets = runner_secrets(settings, options->profile);
    self->engine = (Engine){
        .host = g_strconcat(LOCAL_HOST, settings_env(settings), NULL),
        .load = load,
        .use_job = use_job,
        .choose_compute = choose_compute,
        .get_ready = get_ready,
        .open_run = open_run,
        .poll_run = poll_run,
        .close_run = close_run,
        .free = free_engine,
    };
    return &self->engine;
}
