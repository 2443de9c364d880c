#include "engine/local/local_engine.h"

#include "base/error.h"
#include "engine/local/folder.h"
#include "engine/local/process.h"
#include "engine/local/scrub.h"
#include "settings/credentials.h"
#include "settings/secrets.h"

typedef struct {
    Engine engine;
    Loop *loop;
    User *user;
    const Settings *settings;
    GPtrArray *secrets; // char *: hidden in what notebooks return
    Assembly *assembly;
    Sources *sources;
    Launcher launcher;
    char *data, *tables; // the environment's folders, which outlive every run
} LocalEngine;

typedef struct {
    Run run;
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

static cJSON *choose_compute(Engine *engine, const GPtrArray *steps G_GNUC_UNUSED, GError **error)
{
    LocalEngine *self = (LocalEngine *)engine;
    g_autofree char *python = g_find_program_in_path("python3");
    if (!python)
        return fail_null(error, ERROR_REFUSED, "the local engine needs python3 on PATH. Install Python 3.9 or later.");
    self->launcher.python = g_canonicalize_filename(python, NULL);
    cJSON *compute = cJSON_CreateObject();
    json_set_text(compute, "id", "local");
    json_set_text(compute, "name", self->launcher.python);
    return compute;
}

static char *environment_folder(const LocalEngine *self, const char *kind, GError **error)
{
    g_autofree char *env = g_uri_escape_string(settings_env(self->settings), NULL, true);
    g_autofree char *name = g_build_filename("local", kind, env, NULL);
    return state_folder(settings_root(self->settings), name, error);
}

static char **runner_environment(const Settings *settings)
{
    // The variable would keep Python from finding the runner in its working directory.
    char **environment = g_environ_unsetenv(credentials_child_environment(settings), "PYTHONSAFEPATH");
    // That directory is not the user's, which is what PYTHONPATH=src starts from.
    const char *modules = g_environ_getenv(environment, "PYTHONPATH");
    g_auto(GStrv) folders = g_strsplit(modules ? modules : "", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *typed = *folder;
        *folder = g_canonicalize_filename(typed, NULL);
    }
    g_autofree char *absolute = g_strjoinv(":", folders);
    return modules ? g_environ_setenv(environment, "PYTHONPATH", absolute, true) : environment;
}

static bool get_ready(Engine *engine, const Sources *sources, GError **error)
{
    LocalEngine *self = (LocalEngine *)engine;
    const char *project = settings_root(self->settings);
    self->data = environment_folder(self, "data", error);
    if (!self->data)
        return false;
    self->tables = environment_folder(self, "tables", error);
    if (!self->tables)
        return false;
    self->launcher.snapshot = snapshot_new(project, self->assembly, sources_top(sources), error);
    if (!self->launcher.snapshot)
        return false;
    self->launcher.environment = runner_environment(self->settings);
    processes_prune(project);
    user_tell(self->user, TONE_NOTE, "Running on this machine, with the data in %s", self->data);
    return true;
}

static Run *open_run(Engine *engine, const Invocation *invocation G_GNUC_UNUSED, const Submission *submission,
                     Sending sending)
{
    LocalEngine *self = (LocalEngine *)engine;
    LocalRun *local = g_new(LocalRun, 1);
    run_init(&local->run, submission);
    local->process = process_find(settings_root(self->settings), submission->token);
    local->sending = sending;
    return &local->run;
}

// What local_runner/job.py reads.
static cJSON *describe_job(const LocalEngine *self, const Step *step, const Process *process)
{
    cJSON *job = cJSON_CreateObject();
    g_autofree char *notebook = sources_name_in_deploy(self->sources, step->notebook);
    json_set_text(job, "notebook", notebook);
    json_merge(json_set(job, "parameters", cJSON_CreateObject()), step_parameters(step));
    json_set_int(job, "timeout_ms", clock_to_wall(step->timeout));
    json_set_text(job, "folder", process->folder);
    json_set_text(job, "snapshot", self->launcher.snapshot->folder);
    json_set_text(job, "data", self->data);
    json_set_text(job, "tables", self->tables);
    return job;
}

// A local run has only one.
static const Step *step_of(const Run *run)
{
    return ((const Attempt *)run->submission->attempts->pdata[0])->step;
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
        g_autoptr(cJSON) job = describe_job(self, step, local->process);
        if (!process_start(local->process, &self->launcher, job, &error))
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
    secrets_add_parameters(secrets, step_parameters(step_of(&local->run)));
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
    g_clear_pointer(&self->launcher.snapshot, snapshot_free);
    g_strfreev(self->launcher.environment);
    g_free(self->launcher.python);
    sources_free(self->sources);
    g_clear_pointer(&self->assembly, assembly_free);
    g_ptr_array_unref(self->secrets);
    g_free(self->data);
    g_free(self->tables);
    g_free(engine->host);
    g_free(self);
}

Engine *local_engine_new(Loop *loop, User *user, const Settings *settings, const EngineOptions *options)
{
    LocalEngine *self = g_new(LocalEngine, 1);
    *self = (LocalEngine){.loop = loop, .user = user, .settings = settings};
    self->secrets = secrets_known(settings, options->profile);
    self->engine = (Engine){
        .host = g_strconcat("local:", settings_env(settings), NULL),
        .load = load,
        .choose_compute = choose_compute,
        .get_ready = get_ready,
        .open_run = open_run,
        .poll_run = poll_run,
        .close_run = close_run,
        .free = free_engine,
    };
    return &self->engine;
}
